// Weights, contributions and rare events: the reference's estimates, and that each check can fail.
#include <cmath>
#include <numbers>
#include <string>
#include <vector>

#include "tests/validation/support.hpp"
#include "validation/reference.hpp"

namespace mcsim::validation {
namespace {

/// The weight turns x into a standard normal.
const std::string kShifted = R"yaml(
inputs: {x: "normal(1, 1)"}
weight: exp(0.5 - x)
tallies: {h: {range: [0, 2], bins: 2}}
step: tally(h, x)
time: {steps: 1}
outputs:
  x: {value: x, quantiles: [0.99], tail_means: [0.99], histogram: {bins: 2, range: [0, 2]}}
  above: {value: x, given: x > 0, lower_tail_means: [0.5]}
derived: {spread: sd(above), top: "quantile(x, 0.99)"}
)yaml";

/// The parts of a sum of normals go by their variances.
const std::string kParts = R"yaml(
inputs: {x: "normal([0, 0], [1, 2])"}
outputs:
  loss: {value: sum(x), tail_means: [0.9], contributions: x}
)yaml";

Model beyond(double level, double mean = 0) {
  return read_model_text("parameters: {level: " + std::to_string(level) + ", mu: " + std::to_string(mean) + R"yaml(}
inputs: {x: "normal(mu, 1)"}
outputs:
  far: {value: x > level, expect: norm_cdf(-level)}
rare: far
)yaml");
}

Checks of_kind(Checks checks, const std::string& kind) {
  std::erase_if(checks, [&](const Check& check) { return check.kind != kind; });
  return checks;
}

}  // namespace

TEST_CASE("the reference weighs means, tails, tallies and derived values") {
  const Result result = run_reference(read_model_text(kShifted), {.paths = 50'000});
  const auto is_near = [](const Estimate& e, double known) { return std::abs(e.mean - known) < 4 * e.standard_error; };
  const auto covers = [](const LevelEstimate& e, double known) {
    return std::abs(e.value - known) < e.ci[1] - e.ci[0];
  };
  const double half_mean = std::sqrt(2 / std::numbers::pi);
  CHECK(is_near(result.outputs[0].estimates[0], 0));
  CHECK(std::abs(result.outputs[0].estimates[0].sd - 1) < 0.1);
  CHECK(covers(result.outputs[0].details[0].quantiles[0], 2.326348));
  CHECK(covers(result.outputs[0].details[0].tail_means[0], 2.665214));
  CHECK(is_near(result.outputs[1].estimates[0], half_mean));
  CHECK(covers(result.outputs[1].details[0].lower_tail_means[0], 0.324663));
  CHECK(is_near(result.derived[0].estimate, std::sqrt(1 - half_mean * half_mean)));
  CHECK(is_near(result.derived[1].estimate, 2.326348));
  CHECK(std::abs(result.tallies[0].mean[0] - 0.341345) < 4 * result.tallies[0].standard_error[0]);
}

TEST_CASE("the reference does not normalise weights, but under a given") {
  const Result result = run_reference(
      read_model_text("weight: 3\ninputs: {u: uniform()}\noutputs: {a: 2, b: {value: 2, given: u > 0.5}}"),
      {.paths = 100});
  CHECK(result.outputs[0].estimates[0].mean == 6);
  CHECK(result.outputs[1].estimates[0].mean == 2);
}

TEST_CASE("a wrong weight fails every check of it, and the right one none", "[slow]") {
  const Model model = read_model_text(kShifted), wrong = read_model_text(replaced(kShifted, "0.5 - x", "0.5 - 0.5*x"));
  const ValidateOptions options = quick_options(50'000, 2e7);
  EngineRun engine(model, options.run);
  const Checks right = check_own_draws(engine, model, options), faulty = check_own_draws(engine, wrong, options);
  CHECK_FALSE(any_failed(right));
  for (const char* subject :
       {"x: mean", "x: quantile 0.99", "x: tail mean 0.99", "x: histogram", "above: mean", "above: sd",
        "above: lower tail mean 0.5", "spread: derived", "top: derived", "h: bins"}) {
    CAPTURE(subject);
    CHECK(verdict_on(right, subject) == Verdict::Passed);
    CHECK(verdict_on(faulty, subject) == Verdict::Failed);
  }
  CHECK(check_same_draws(model, model).verdict == Verdict::Passed);
  CHECK(check_same_draws(model, wrong).note.ends_with("the weight differs"));
}

TEST_CASE("weights that do not average 1 raise no false alarm", "[slow]") {
  const Checks checks = validate(read_model_text(R"yaml(
inputs: {x: "normal(5, 1)"}
weight: 3*uniform()
outputs: {x: {value: x, expect: 7.5}, one: {value: 1, expect: 1.5}}
derived: {v: var(x)}
)yaml"),
                                 quick_options(20'000));
  INFO(shown(checks));
  CHECK_FALSE(any_failed(checks));
  CHECK(verdict_on(checks, "v: derived") == Verdict::Weak);
}

TEST_CASE("an output whose given leaves no weight is weak") {
  const Checks checks = validate(
      read_model_text("inputs: {u: uniform()}\nweight: 2*(u > 0.5)\noutputs: {low: {value: u, given: u < 0.5}}"),
      quick_options(2000));
  CHECK(verdict_on(checks, "low: mean") == Verdict::Weak);
}

TEST_CASE("the steps of an sde are checked under its weight", "[slow]") {
  const std::string text =
      "state: {x: 0}\nsde: {dx: -x*dt + dW}\ntime: {end: 1, steps: 4}\nweight: 2*(x > 0)\noutputs: {x: x}";
  const ValidateOptions options = quick_options(20'000, 2e7);
  const EngineRun engine(read_model_text(text), options.run);
  CHECK(verdict_on(check_steps(engine, nullptr, read_model_text(text), options), "x: mean") != Verdict::Failed);
  const Model unweighted = read_model_text(replaced(text, "2*(x > 0)", "1"));
  CHECK(verdict_on(check_steps(engine, nullptr, unweighted, options), "x: mean") == Verdict::Failed);
}

TEST_CASE("contributions are checked on the same draws and on the reference's own") {
  const Model model = read_model_text(kParts);
  const Model swapped = read_model_text(replaced(kParts, "contributions: x", R"(contributions: "[x[1], x[0]]")"));
  const ValidateOptions options = quick_options(20'000);
  const LevelEstimate tail = run_reference(model, options.run).outputs[0].details[0].tail_means[0];
  CHECK(std::abs(tail.contributions.at(0).value + tail.contributions.at(1).value - tail.value) < 1e-9);
  CHECK(std::abs(tail.contributions[0].value - tail.value / 5) <
        tail.contributions[0].ci[1] - tail.contributions[0].ci[0]);

  EngineRun engine(model, options.run);
  CHECK(verdict_on(check_own_draws(engine, model, options), "loss: contributions 0.9") == Verdict::Passed);
  CHECK(verdict_on(check_own_draws(engine, swapped, options), "loss: contributions 0.9") == Verdict::Failed);
  CHECK(check_same_draws(model, model).verdict == Verdict::Passed);
  CHECK(check_same_draws(model, swapped).verdict == Verdict::Failed);
}

TEST_CASE("an event that plain paths cannot see is checked by expect and by other seeds", "[slow]") {
  const ValidateOptions options = quick_options(20'000);
  const Checks checks = validate(beyond(6), options);
  INFO(shown(checks));
  CHECK(verdict_on(of_kind(checks, "expect"), "far: mean") == Verdict::Passed);
  CHECK(verdict_on(of_kind(checks, "other seeds"), "far: mean") == Verdict::Passed);
  const Check own = of_kind(checks, "own draws").at(0);
  CHECK((own.verdict == Verdict::Weak && own.note.find("cannot see") != std::string::npos));

  // This shift raises the chance by about a third.
  const EngineRun biased(beyond(6, 0.05), options.run);
  CHECK(any_failed(check_expectations(biased, options.alpha)));
  std::vector<EngineRun> others;
  others.emplace_back(beyond(6), options.run);
  CHECK(any_failed(check_other_seeds(biased, others, options.alpha)));
}

TEST_CASE("a mild event is checked against plain paths, and so is one that is not as rare as they say", "[slow]") {
  const ValidateOptions options = quick_options(20'000, 1e7);
  EngineRun engine(beyond(2), options.run);
  CHECK(verdict_on(check_own_draws(engine, beyond(2), options), "far: mean") == Verdict::Passed);
  CHECK(verdict_on(check_own_draws(engine, beyond(2, 0.15), options), "far: mean") == Verdict::Failed);
  CHECK(verdict_on(check_own_draws(engine, beyond(6), options), "far: mean") == Verdict::Failed);
}

TEST_CASE("an event that is never found fails, and its other checks are weak") {
  const Checks checks =
      validate(read_model_text("inputs: {u: uniform()}\noutputs: {far: u > 2}\nrare: far"), quick_options(5000));
  CHECK(verdict_on(checks, "precision") == Verdict::Failed);
  CHECK(verdict_on(of_kind(checks, "own draws"), "far: mean") == Verdict::Weak);
  CHECK(verdict_on(of_kind(checks, "other seeds"), "far: mean") == Verdict::Weak);
}

}  // namespace mcsim::validation
