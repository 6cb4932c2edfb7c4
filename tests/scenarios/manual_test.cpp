#include "models/read/read_model.hpp"
#include "tests/scenarios/files.hpp"
#include "tests/support/catch.hpp"
#include "validation/validate.hpp"

namespace mcsim::testing {

// A YAML block that has outputs is a whole scenario.
TEST_CASE("the manual's examples run and meet their expectations", "[manual]") {
  std::vector<std::string> pages{"README.md"};
  for (const auto& entry : std::filesystem::directory_iterator("docs")) pages.push_back(entry.path().string());
  int examples = 0;
  for (const std::string& page : pages) {
    const std::string text = content_of(page);
    const std::string opening = "```yaml\n";
    for (std::size_t at = text.find(opening); at != std::string::npos; at = text.find(opening, at)) {
      at += opening.size();
      const std::string example = text.substr(at, text.find("```", at) - at);
      if (!example.starts_with("outputs:") && example.find("\noutputs:") == std::string::npos) continue;
      CAPTURE(page, example);
      ++examples;
      const Model model = read_model_text(example, "configs/example.yaml");
      const validation::EngineRun engine(model, {.paths = 20480, .backend = Backend::Cpu});
      CHECK_FALSE(validation::any_failed(validation::check_expectations(engine, 1e-6)));
    }
  }
  CHECK(examples >= 10);
}

}  // namespace mcsim::testing
