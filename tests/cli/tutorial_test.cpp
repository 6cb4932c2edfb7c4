// Follows the tutorial and the README as a reader does, and holds what they show.
#include <algorithm>
#include <iterator>
#include <vector>

#include "tests/cli/program.hpp"

namespace mcsim::test {
namespace {

struct FencedBlock {
  std::string language, text;
};

std::vector<FencedBlock> fenced_blocks(const std::string& page) {
  std::vector<FencedBlock> blocks;
  std::istringstream in(read_text(page));
  bool is_open = false;
  for (std::string line; std::getline(in, line);) {
    if (line.starts_with("```")) {
      is_open = !is_open;
      if (is_open) blocks.push_back({line.substr(3), ""});
    } else if (is_open) {
      blocks.back().text.append(line).push_back('\n');
    }
  }
  return blocks;
}

/// Of the next line that has any.
std::vector<std::string> next_words(std::istream& in) {
  std::vector<std::string> words;
  for (std::string line; words.empty() && std::getline(in, line);) {
    std::istringstream stream(line);
    words.assign(std::istream_iterator<std::string>(stream), {});
  }
  return words;
}

/// Whether each shown line is printed, in that order. Lines may be left out, and the widths of columns may differ.
bool is_excerpt_of(const std::string& shown, const std::string& printed) {
  std::istringstream wanted(shown);
  std::istringstream lines(printed);
  for (auto words = next_words(wanted); !words.empty(); words = next_words(wanted)) {
    for (auto line = next_words(lines); line != words; line = next_words(lines)) {
      if (line.empty()) return false;
    }
  }
  return true;
}

void check_shown(const std::string& shown, const std::string& printed) {
  INFO("shown:\n" << shown << "printed:\n" << printed);
  CHECK(is_excerpt_of(shown, printed));
}

}  // namespace

TEST_CASE("an excerpt keeps the digits and the order of the lines") {
  CHECK(is_excerpt_of("a 1\n\nc  3\n", "a   1\nb 2\nc 3\n"));
  CHECK_FALSE(is_excerpt_of("a 2\n", "a 1\n"));
  CHECK_FALSE(is_excerpt_of("b 2\na 1\n", "a 1\nb 2\n"));
}

// A yaml block is the file that its first line names, and a text block is from the output of the sh block before it.
TEST_CASE("the tutorial's commands print what it shows", "[manual][slow]") {
  const Folder folder;
  std::string printed;
  int outputs = 0;
  for (const auto& [language, text] : fenced_blocks("docs/tutorial.md")) {
    if (language == "yaml") {
      REQUIRE(text.starts_with("# "));
      folder.write(text.substr(2, text.find('\n') - 2), text);
    } else if (language == "sh") {
      printed = folder.output("set -e\n" + text);
    } else {
      REQUIRE(language == "text");
      check_shown(text, printed);
      ++outputs;
    }
  }
  CHECK(outputs >= 7);
  CHECK(holds(folder.read("tails.html"), "<svg"));
}

TEST_CASE("the README's scenario prints what it shows", "[manual][slow]") {
  const std::vector<FencedBlock> blocks = fenced_blocks("README.md");
  const auto scenario = std::ranges::find(blocks, "yaml", &FencedBlock::language);
  REQUIRE(blocks.end() - scenario >= 2);
  const Folder folder;
  folder.write("readme.yaml", scenario[0].text);
  check_shown(scenario[1].text, folder.output("mcsim run readme.yaml"));
}

TEST_CASE("run and check warn of a swept parameter that nothing uses") {
  const Folder folder;
  folder.write("idle.yaml", "parameters: {a: 1}\noutputs: {x: uniform()}\nsweep: {grid: {a: [1, 2]}}\nrun: {paths: 9}");
  for (const char* command : {"mcsim run idle.yaml", "mcsim check idle.yaml"}) {
    const Exit exit = folder.shell(command);
    CHECK(exit.status == 0);
    CHECK(holds(exit.err, "idle.yaml:3:16: the sweep varies 'a', which nothing uses"));
  }
  const std::string warning = "the sweep varies 'a', which nothing uses, so it changes no result";
  const Json whole = Json::parse(folder.output("mcsim run idle.yaml --json -o idle.html"));
  CHECK(whole["warnings"][0] == warning);
  CHECK(holds(folder.read("idle.html"), "which nothing uses"));
  const Exit merged = folder.shell(
      "for i in 1 2; do mcsim run ./idle.yaml -q --shard $i/2 -o $i.shard 2>/dev/null; done; mcsim merge ?.shard "
      "--json");
  CHECK(holds(merged.err, warning));
  CHECK(Json::parse(merged.out)["digest"] == whole["digest"]);
}

}  // namespace mcsim::test
