#include "engine/study/methods.hpp"

#include <cmath>

#include "base/readable.hpp"
#include "engine/report/text/text.hpp"
#include "engine/result/csv.hpp"
#include "tests/engine/study/support.hpp"

namespace mcsim {
namespace {

constexpr const char* kSometimesFails = "inputs:\n  z: normal()\noutputs:\n  root: sqrt(z + 3.5)\n";

TEST_CASE("a run names its lowest failed path, with the cause") {
  std::uint64_t lowest = 0;
  try {
    run_text(kSometimesFails, 1ULL << 40, GENERATE(1, 7));
    FAIL("no path failed");
  } catch (const PathError& error) {
    lowest = error.path;
    CHECK(holds(error.what(), "scenario.yaml:4:9: path " + std::to_string(lowest) + " failed: sqrt("));
  }
  CHECK(run_text(kSometimesFails, lowest).status == Status::Complete);
  CHECK_THROWS_AS(run_text(kSometimesFails, lowest + 1), PathError);

  const Result skipped = run_text(std::string(kSometimesFails) + "run: {on_failure: skip}", 100'000);
  CHECK(skipped.failed_paths > 0);
  CHECK(skipped.outputs[0].estimates[0].count == skipped.paths - skipped.failed_paths);
  REQUIRE(skipped.warnings.size() == 1);
  CHECK(holds(skipped.warnings[0], "widens the intervals"));
  CHECK(holds(skipped.warnings[0], "path " + std::to_string(lowest) + ", at line 4: sqrt("));
}

TEST_CASE("a missing estimate is null, with a warning") {
  const Result result = run_text("outputs:\n  never: {value: 1, given: uniform() > 2}\n", 100);
  CHECK(result.warnings == std::vector<std::string>{"no path met the 'given' of 'never': there is no estimate"});
  CHECK(holds(to_json(result), "\"mean\": null"));
  CHECK(holds(to_csv(result), "output,\"never\",,0,,,,,,,,,,,,\n"));
  CHECK(holds(run_text("outputs: {x: normal()}", 1).warnings.at(0), "no error bars"));
}

TEST_CASE("the digest covers a long parameter, and not the execution") {
  Result result = run_text("parameters:\n  v: linspace(0, 1, 1001)\noutputs:\n  x: normal() + v[1]\n", 100);
  CHECK(holds(to_json(result), "\"shape\""));
  const std::string before = digest(result);
  CHECK(holds(to_json(result), before));
  result.execution = {"cuda", "another"};
  CHECK(digest(result) == before);
  result.parameters[0].values[500] = std::nextafter(0.5, 1);
  CHECK(digest(result) != before);
}

TEST_CASE("users' text stays text") {
  CHECK(csv_text("a,\"b\"\n") == "\"a,\"\"b\"\"\n\"");
  for (const std::string formula : {"=1+1", "+1", "-1", "@SUM(A1)", "\t=1"})
    CHECK(csv_text(formula) == "\"'" + formula + "\"");
  const Result result{.name = "caf\xe9\033[2J"};
  CHECK(holds(to_json(result), "caf\xef\xbf\xbd\\u001b[2J"));
  CHECK_FALSE(holds(to_table(result), "\033"));
}

TEST_CASE("digits match the error bar") {
  CHECK(rounded_to_error(10.391234, 0.01234) == "10.391");
  CHECK(rounded_to_error(10.391234, 0.0999) == "10.39");
  CHECK(rounded_to_error(1234567.8, 4321) == "1234600");
  CHECK(rounded_to_error(2.86651e-7, 1.7e-8) == "2.87e-07");
  CHECK(rounded_to_error(1e12 + 0.25, 1e-2) == "1000000000000.250");
  CHECK(rounded_to_error(-3.14159e200, 2e198) == "-3.142e+200");
  CHECK(rounded_to_error(0.2345, 0) == "0.2345");
  CHECK(rounded_to_error(NAN, NAN) == "-");
}

}  // namespace
}  // namespace mcsim
