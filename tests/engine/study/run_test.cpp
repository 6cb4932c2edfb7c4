#include "engine/study/methods.hpp"

#include <cmath>

#include "base/readable.hpp"
#include "engine/estimate/tally_scales.hpp"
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

std::string tally_model(const std::string& weight) {
  return "state: {w: 0}\ntallies:\n  sum: {range: [0, 1], bins: 1}\ntime: {steps: 1}\noutputs: {w: w}\n"
         "step: |\n  w = " +
         weight + "\n  tally(sum, 0.5, w)\n";
}

TEST_CASE("a tally's unit follows its weights") {
  const auto scale_of = [](const std::string& weight) {
    return pilot_tally_scales(lower(read_model_text(tally_model(weight))).program, 0).at(0);
  };
  CHECK(scale_of("-3") == 0x1p55);
  CHECK(scale_of("0") == 0x1p56);
  CHECK(scale_of("1e-320") == 0x1p1023);
  for (const char* weight : {"1e-200 * uniform()", "1e300 * uniform()"}) {
    const Result result = run_text(tally_model(weight), 1000);
    CHECK(std::abs(result.tallies[0].mean[0] / result.outputs[0].estimates[0].mean - 1) < 1e-15);
  }
}

TEST_CASE("a weight far beyond the pilot's is not lost") {
  const std::string model = tally_model("1e40 if uniform() < 1e-4 else 1") + "run: {sampling: " + each_sampling() + "}";
  REQUIRE(run_text(model, 256).outputs[0].estimates[0].max == 1);
  const Result result = run_text(model, 200'000);
  CHECK(result.outputs[0].estimates[0].max == 1e40);
  CHECK(result.tallies[0].mean[0] == result.outputs[0].estimates[0].mean);
  CHECK(warns(result, "rounded"));
  CHECK(digest(result) == digest(run_text(model, 200'000, 5)));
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
