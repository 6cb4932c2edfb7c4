// Decisions and conditional means, against optima from dynamic programming and values in closed form.
#include <array>
#include <cmath>

#include "engine/study/methods.hpp"
#include "models/read/read_model.hpp"
#include "tests/scenarios/files.hpp"
#include "tests/support/catch.hpp"

namespace mcsim::testing {
namespace {

/// A right estimate is this many standard errors off once in 15,000.
constexpr double kErrorsAllowed = 4;

/// Checks the optimised output: the optimum lies between the bounds, and the rule falls short by at most this share.
void check_optimum(const OutputResult& output, double optimum, double tolerance, double shortfall) {
  const Estimate& e = output.estimates[0];
  const Dual dual = output.details.at(0).dual.value_or(Dual());
  CAPTURE(optimum, e.mean, e.standard_error, dual.mean, dual.standard_error);
  const double sign = dual.mean >= e.mean ? 1 : -1;
  CHECK(sign * (optimum - dual.mean) <= tolerance + kErrorsAllowed * dual.standard_error);
  CHECK(std::abs(optimum - e.mean) <= tolerance + shortfall * std::abs(optimum) + kErrorsAllowed * e.standard_error);
}

int count_covering_seeds(const Model& model, double optimum, std::optional<std::uint64_t> paths) {
  int covered = 0;
  for (std::uint64_t seed = 1; seed <= 100; ++seed) {
    const Estimate e =
        run(model, {.paths = paths, .seed = seed, .backend = "cpu", .keeps_plot_data = false}).outputs[0].estimates[0];
    covered += e.ci[0] <= optimum && optimum <= e.ci[1] ? 1 : 0;
  }
  return covered;
}

}  // namespace

TEST_CASE("by default a rule is near the optimum, and one that stops has a narrow interval", "[slow]") {
  for (const std::string& file : scenarios_under({"validation/suites/decisions"})) {
    const Model model = read_model(file);
    if (model.decisions.empty()) continue;
    CAPTURE(file);
    const Expected known = lower(model).outputs[0].expected[0];
    const Result result = run(model, {.backend = "cpu"});
    const bool stops = model.decisions[0].body.back().kind == Stmt::Kind::Stop;
    check_optimum(result.outputs[0], known.mean.value_or(0), known.tolerance, stops ? 1e-3 : 5e-3);
    const Estimate& e = result.outputs[0].estimates[0];
    CHECK(e.ci[1] - e.ci[0] < (stops ? 0.006 : 0.02) * e.mean);
    CHECK(result.warnings.empty());
  }
}

TEST_CASE("a capital's quantile and tail mean are within 1%", "[slow]") {
  const Details details =
      run(read_model("validation/suites/decisions/one-year-capital.yaml"), {.backend = "cpu"}).outputs[0].details[0];
  CHECK(details.quantiles[0].value == Approx(14.64209).epsilon(0.01));
  CHECK(details.tail_means[0].value == Approx(16.86796).epsilon(0.01));
  CHECK(details.quantiles[0].regression_error > 0);
}

TEST_CASE("rules are learnt under other dynamics, with hidden inputs, and for several decisions", "[slow]") {
  for (const std::string& file : scenarios_under({"tests/scenarios/decisions"})) {
    const Model model = read_model(file);
    if (model.sweep) continue;
    CAPTURE(file);
    const Expected known = lower(model).outputs[0].expected[0];
    check_optimum(run(model, {.paths = 300'000, .backend = "cpu"}).outputs[0], known.mean.value_or(0), known.tolerance,
                  3e-3);
  }
}

TEST_CASE("the 20 puts of Longstaff and Schwartz run as one sweep, and match a lattice", "[slow]") {
  constexpr std::array kLattice = {4.47781, 4.84023, 7.10127, 8.50678, 3.25012, 3.74476, 6.14759,
                                   7.66803, 2.31407, 2.88456, 5.31197, 6.91707, 1.61698, 2.21236,
                                   4.58247, 6.24431, 1.10987, 1.68983, 3.94769, 5.64124};
  const Model model = read_model("tests/scenarios/decisions/table_of_puts.yaml");
  const RunOptions options{.paths = 200'000, .backend = "cpu"};
  const SweepResult sweep = std::get<SweepResult>(run_to_end(*make_procedure("run", model, options)));
  REQUIRE(sweep.points.size() == kLattice.size());
  for (const SweptPoint& point : sweep.points)
    check_optimum(point.result.outputs.at(0), kLattice.at(point.index), 1e-5, 1e-3);
}

// Intervals that hold 95% of the time cover under 90 of 100 seeds with a chance of 1%, and these are a little wider.
TEST_CASE("a put's interval holds the optimum, even where its rule is poor", "[stat][slow]") {
  Model model = read_model_text("use: tests/scenarios/decisions/put.yaml\nrun: {training_paths: 30, dual_paths: 200}");
  CHECK(count_covering_seeds(model, 4.442527, 50'000) >= 90);
  // The rule's own interval does not.
  const Result result = run(model, {.paths = 1'000'000, .backend = "cpu"});
  const Estimate& own = result.outputs[0].estimates[0];
  CHECK(own.mean + kErrorsAllowed * own.standard_error < 4.442527);
}

TEST_CASE("the default interval of the put with 50 dates holds the optimum", "[.][coverage]") {
  const int covered = count_covering_seeds(read_model("validation/suites/decisions/bermudan-put.yaml"), 4.47781, {});
  WARN(covered << " of 100");
  CHECK(covered >= 90);
}

}  // namespace mcsim::testing
