#include <cmath>

#include "engine/estimate/tally_scales.hpp"
#include "engine/report/text/text.hpp"
#include "engine/result/csv.hpp"
#include "engine/study/methods.hpp"
#include "tests/engine/study/support.hpp"

namespace mcsim {
namespace {

std::string scoring(const std::string& tallies, const std::string& step, int steps = 1) {
  return "state: {w: 0}\noutputs: {w: w}\ntallies: {" + tallies + "}\ntime: {steps: " + std::to_string(steps) +
         "}\nstep: |\n  " + step + "\n";
}

std::string tally_model(const std::string& weight) {
  return scoring("sum: {range: [0, 1], bins: 1}", "w = " + weight + "; tally(sum, 0.5, w)");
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
    CHECK(std::abs(result.tallies[0].mean[0] / result.outputs[0].estimates[0].mean - 1) < 0x1p-41);
  }
}

TEST_CASE("a weight far beyond the pilot's is not lost") {
  const std::string model = tally_model("1e40 if uniform() < 1e-4 else 1") + "run: {sampling: " + each_sampling() + "}";
  REQUIRE(run_text(model, 256).outputs[0].estimates[0].max == 1);
  const Result result = run_text(model, 200'000);
  CHECK(result.outputs[0].estimates[0].max == 1e40);
  CHECK(result.tallies[0].mean[0] == result.outputs[0].estimates[0].mean);
  CHECK_FALSE(warns(result, "rounded"));
  CHECK(digest(result) == digest(run_text(model, 200'000, 5)));
}

TEST_CASE("each bin keeps its own precision, however small its weights") {
  constexpr int kPaths = 20'000;
  const int fall = GENERATE(1, 15);
  const std::string step = "tally(flux, step_index + 0.5, uniform(0, 2)*exp(-" + std::to_string(fall) + "*step_index))";
  const std::string model = scoring("flux: {range: [0, 45], bins: 45}", step, 45);
  const Result result = run_text(model, kPaths);
  for (int k = 0; k < 45; ++k) {
    CAPTURE(fall, k);
    // Among 90 bins, the first check fails by chance once in 2,000 seeds, and the second once in 250.
    const double due = std::exp(-fall * k), error = due / std::sqrt(3.0 * kPaths);
    CHECK(std::abs(result.tallies[0].mean[k] - due) < 4.55 * error);
    CHECK(std::abs(result.tallies[0].standard_error[k] / error - 1) < 4.2 / std::sqrt(2.0 * 31));
  }
  CHECK(digest(result) == digest(run_text(model, kPaths, 5)));
}

TEST_CASE("the least and the greatest doubles share a tally") {
  const Result result = run_text(
      scoring("h: {range: [0, 3], bins: 3}", "tally(h, 0, 5e-324); tally(h, 1, -0.1); tally(h, 2, 1.7e308)"), 99);
  CHECK(result.tallies[0].mean == std::vector{5e-324, -0.1, 1.7e308, 0.0});
}

TEST_CASE("a tally whose weights are listed has the numbers of a small one") {
  const std::string step =
      "w = normal(); k = floor(3*uniform()); tally(small, k, w^9); tally(large, k, w^9); w = sqrt(w + 2.5)";
  const std::string model =
      scoring("small: {range: [0, 3], bins: 3}, large: {range: [0, 40000], bins: 40000}", step, 3) +
      "run: {on_failure: skip, sampling: " + GENERATE("random", "sobol") + "}";
  const Result result = run_text(model, 8192, GENERATE(1, 5));
  REQUIRE(result.failed_paths > 0);
  for (int bin = 0; bin < 4; ++bin) {
    CHECK(result.tallies[1].mean[bin] == result.tallies[0].mean[bin]);
    CHECK(result.tallies[1].standard_error[bin] == result.tallies[0].standard_error[bin]);
  }
}

TEST_CASE("an empty bin has the error of one hit, and an empty tally has none") {
  const Result result = run_text(tally_model("6"), 1000);
  CHECK(result.tallies[0].standard_error == std::vector{0.0, 6.0 / 1000});
  const Result empty = run_text(tally_model("0"), 1000);
  CHECK(std::isnan(empty.tallies[0].standard_error[0]));
  for (const std::string& warning : empty.warnings) CHECK_FALSE(holds(warning, "under three"));
}

TEST_CASE("an uneven bin holds its lower edge, and the last its upper edge too") {
  const Result result = run_text(scoring("h: {edges: [1, 2, 5, 6]}", "tally(h, step_index)", 9), 10);
  CHECK(result.tallies[0].mean == std::vector{1.0, 3.0, 2.0, 3.0});
  CHECK(holds(to_csv(result), ",2,5,,,\n"));
}

TEST_CASE("a tally takes three axes, even or not") {
  const std::string axes = GENERATE("range: [[0, 2], [0, 3], [0, 4]], bins: [2, 3, 4]",
                                    "edges: [[0, 1, 2], [-7, 1, 2, 3], 'linspace(0, 4, 5)']");
  const Result result = run_text(scoring("h: {" + axes + "}", "tally(h, [1.5, 1.5, 2.5], 7); tally(h, [1, 1, 5])"), 10);
  std::vector<double> due(25);
  due[(1 * 3 + 1) * 4 + 2] = 7;
  due.back() = 1;
  CHECK(result.tallies[0].mean == due);
  CHECK(holds(to_csv(result), "key,z_low,z_high\n"));
  CHECK(holds(to_csv(result), "10,7,0,,,,,,1,2,1,2,,2,3\n"));
}

TEST_CASE("faulty edges are refused") {
  const auto [axes, fault] = GENERATE(table<std::string, std::string>({
      {"edges: [0, 2, 2]", "must rise"},
      {"edges: [0, inf]", "finite"},
      {"edges: 3", "two numbers or more"},
      {"edges: [[0, 1], [0, 1], [0, 1], [0, 1]]", "two or three"},
      {"edges: [0, 1], bins: 1", "takes no 'bins'"},
      {"range: [0, 1]", "needs 'bins'"},
  }));
  std::string message;
  try {
    run_text(scoring("h: {" + axes + "}", "tally(h, 0)"), 10);
  } catch (const InputError& error) {
    message = error.what();
  }
  CHECK(holds(message, fault));
}

}  // namespace
}  // namespace mcsim
