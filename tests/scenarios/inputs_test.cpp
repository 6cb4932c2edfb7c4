// Files as people write them. Each under inputs/refuse says on its first line how it must be refused.
#include <cstdio>

#include "engine/study/sweep/sweep_points.hpp"
#include "models/read/read_model.hpp"
#include "tests/scenarios/files.hpp"
#include "tests/support/catch.hpp"
#include "validation/validate.hpp"

namespace mcsim::testing {

TEST_CASE("untidy files run and meet their expectations", "[inputs]") {
  const auto files = scenarios_under({"tests/scenarios/inputs/accept"});
  REQUIRE(files.size() >= 12);
  for (const std::string& file : files) {
    const validation::EngineRun engine(read_model(file), {.backend = "cpu"});
    const validation::Checks checks = validation::check_expectations(engine, 1e-6);
    CHECK_FALSE(checks.empty());
    for (const validation::Check& check : checks) {
      CAPTURE(file, check.subject, check.observed, check.expected);
      CHECK(check.verdict == validation::Verdict::Passed);
    }
  }
}

TEST_CASE("wrong files are refused as their first line says", "[inputs]") {
  const auto files = scenarios_under({"tests/scenarios/inputs/refuse"});
  REQUIRE(files.size() >= 30);
  for (const std::string& file : files) {
    int wanted_status = 0;
    char line[8] = {};
    char word[64] = {};
    REQUIRE(std::sscanf(content_of(file).c_str(), "# exit %d, line %7[^,], mentions: %63[^\n]", &wanted_status, line,
                        word) == 3);

    int status = 0;
    std::string message;
    try {
      const Model model = read_model(file);
      run(model.sweep ? SweepPoints(model, std::nullopt).model_at(0) : model, {.backend = "cpu"});
    } catch (const InputError& error) {
      status = 2;
      message = error.what();
    } catch (const PathError& error) {
      status = 3;
      message = error.what();
    }
    CAPTURE(file, message);
    CHECK(status == wanted_status);
    CHECK(message.find(word) != std::string::npos);
    if (std::string(line) != "any") CHECK(message.starts_with(file + ":" + line + ":"));
  }
}

}  // namespace mcsim::testing
