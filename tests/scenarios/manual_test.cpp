#include "base/text.hpp"
#include "models/read/read_model.hpp"
#include "tests/scenarios/files.hpp"
#include "tests/support/catch.hpp"
#include "validation/validate.hpp"

namespace mcsim::testing {
namespace {

std::vector<std::string> manual_pages() {
  std::vector<std::string> pages{"README.md"};
  for (const auto& entry : std::filesystem::directory_iterator("docs")) {
    if (entry.path().extension() == ".md") pages.push_back(entry.path().string());
  }
  return pages;
}

std::vector<std::string> lines_outside_fences(const std::string& text) {
  std::vector<std::string> lines;
  std::istringstream in(text);
  bool is_fenced = false;
  for (std::string line; std::getline(in, line);) {
    if (trimmed(line).starts_with("```")) is_fenced = !is_fenced;
    if (!is_fenced) lines.push_back(line);
  }
  return lines;
}

/// As GitHub makes it: lower case, with hyphens for spaces and no other punctuation.
std::string anchor_of(std::string_view heading) {
  std::string anchor;
  for (const unsigned char c : trimmed(heading.substr(heading.find(' ')))) {
    if (std::isalnum(c) != 0 || c == '-' || c == '_') anchor += static_cast<char>(std::tolower(c));
    if (c == ' ') anchor += '-';
  }
  return anchor;
}

std::vector<std::string> relative_links_in(const std::string& text) {
  std::vector<std::string> links;
  for (const std::string& line : lines_outside_fences(text)) {
    bool is_code = false;
    for (std::size_t i = 0; i < line.size(); ++i) {
      if (line[i] == '`') is_code = !is_code;
      if (is_code || line.compare(i, 2, "](") != 0) continue;
      std::string link = line.substr(i + 2, line.find(')', i) - i - 2);
      if (link.find("://") == std::string::npos) links.push_back(std::move(link));
    }
  }
  return links;
}

bool link_resolves(const std::filesystem::path& page, const std::string& link) {
  const std::size_t mark = link.find('#');
  const std::filesystem::path target = mark == 0 ? page : page.parent_path() / link.substr(0, mark);
  if (mark == std::string::npos) return std::filesystem::exists(target);
  return std::ranges::any_of(lines_outside_fences(content_of(target.string())), [&](const std::string& line) {
    return line.starts_with('#') && line.find(' ') != std::string::npos && anchor_of(line) == link.substr(mark + 1);
  });
}

}  // namespace

TEST_CASE("the manual's links resolve, and the README lists every page", "[manual]") {
  CHECK(relative_links_in("[a](b.md#c) `v[0](1)` [d](https://e)\n```\n[f](g)\n```") ==
        std::vector<std::string>{"b.md#c"});
  CHECK_FALSE(link_resolves("README.md", "docs/absent.md"));
  CHECK_FALSE(link_resolves("README.md", "docs/language.md#absent"));
  const std::vector<std::string> listed = relative_links_in(content_of("README.md"));
  for (const std::string& page : manual_pages()) {
    CAPTURE(page);
    CHECK((page == "README.md" || std::ranges::count(listed, page) > 0));
    for (const std::string& link : relative_links_in(content_of(page))) {
      CAPTURE(link);
      CHECK(link_resolves(page, link));
    }
  }
}

// A YAML block that has outputs is a whole scenario.
TEST_CASE("the manual's examples run and meet their expectations", "[manual]") {
  int examples = 0;
  for (const std::string& page : manual_pages()) {
    if (page == "docs/tutorial.md") continue;  // its files use each other, and tests/cli/tutorial_test.cpp runs them
    const std::string text = content_of(page);
    const std::string opening = "```yaml\n";
    for (std::size_t at = text.find(opening); at != std::string::npos; at = text.find(opening, at)) {
      at += opening.size();
      const std::string example = text.substr(at, text.find("```", at) - at);
      if (!example.starts_with("outputs:") && example.find("\noutputs:") == std::string::npos) continue;
      CAPTURE(page, example);
      ++examples;
      const Model model = read_model_text(example, "configs/example.yaml");
      const validation::EngineRun engine(model, {.paths = 20480, .backend = "cpu"});
      CHECK_FALSE(validation::any_failed(validation::check_expectations(engine, 1e-6)));
    }
  }
  CHECK(examples >= 10);
}

}  // namespace mcsim::testing
