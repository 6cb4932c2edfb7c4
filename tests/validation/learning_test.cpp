// Decisions and conditional means: the reference under the engine's tables, and the checks of an optimum.
#include <cmath>
#include <cstddef>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "engine/run/path_error.hpp"
#include "engine/study/learning/learning_run.hpp"
#include "models/lower/learning/learnt.hpp"
#include "tests/validation/support.hpp"
#include "validation/reference.hpp"
#include "validation/reference/fitted.hpp"

namespace mcsim::validation {
namespace {

Model briefly_trained(const std::string& text, int dual_paths = 1024) {
  return read_model_text(text + "run: {training_paths: 2048, backend: cpu, dual_paths: " + std::to_string(dual_paths) +
                         "}\n");
}

Model changed(Model model, const std::function<void(Learnt&)>& change) {
  const auto learnt = std::make_shared<Learnt>(*model.learnt);
  change(*learnt);
  model.learnt = learnt;
  return model;
}

/// Backward induction gives 1/2, 5/8 and then 89/128 for the best of three uniform offers.
const char* const kThreeOffers = R"yaml(
state: {offer: 0, got: 0}
step: offer = uniform()
time: {steps: 3}
decisions:
  accept: {every: 1, do: got = offer; stop, maximize: got}
outputs:
  got: {value: got, expect: 89/128}
)yaml";

/// V is x itself at each of its times.
const char* const kMartingale = R"yaml(
state: {x: 0}
step: x += normal()
time: {steps: 3}
conditional_means:
  V: {of: x, at: [1, 2]}
outputs:
  gain: {value: "pos(at(V, 1))", expect: 1/sqrt(2*pi)}
)yaml";

Verdict verdict_on_optimum(const std::string& text, int dual_paths) {
  const EngineRun run(briefly_trained(text, dual_paths), {.paths = 20'000});
  return check_expectations(run, 1e-6).at(0).verdict;
}

}  // namespace

TEST_CASE("the reference works out a fitted function from its table") {
  // The second row holds the centres 1 and 2, the index's weights, a knot for each curve, their pieces, and a
  // product's.
  Regression regression{
      {.features = {2, 3}, .knots = 1, .products = {{0, 0, 1}}, .has_index = true, .splits = {{0, 4, 2}}}};
  regression.table.resize(regression.basis.width());
  regression.table.insert(regression.table.end(),
                          {1, 2, 1, -1, 0, 5, -1, 9, 9, 9, 1, 2, 3, 0, 1, 0, 9, 9, 9, 9, 9, 9, 0, 0, 4, 0.5});
  REQUIRE(regression.table.size() == regression.stride());
  // The centred features are 2 and 3, and the index is -1, which is on its knot.
  const double value = (1 + 2 * 2 + 3 * 4) + 3 + 4 + 0.5 * 2 * 2 * 3;
  CHECK(reference::fitted_at(regression, 0, std::vector{5.0, 0.0, 3.0, 5.0}).value == value);
  CHECK(reference::fitted_at(regression, 7, std::vector{9.0, 0.0, 3.0, 5.0}).value == value);
  CHECK(reference::fitted_at(regression, 0, std::vector{4.0, 0.0, 3.0, 5.0}).value == 0);
}

TEST_CASE("with nothing learnt, the reference never acts, and a mean is its expression so far") {
  CHECK(run_reference(read_model_text(kThreeOffers), {.paths = 100}).outputs[0].estimates[0].max == 0);
  const std::string gap = replaced(kMartingale, "pos(at(V, 1))", "abs(at(V - x, 1)) + abs(V - at(x, 2))");
  CHECK(run_reference(read_model_text(gap), {.paths = 100}).outputs[0].estimates[0].max == 0);
  const std::string early = replaced(kMartingale, "pos(at(V, 1))", "at(V, 0) > 0");
  CHECK_THROWS_AS(run_reference(read_model_text(early), {.paths = 1}), PathError);
}

TEST_CASE("the reference finds the engine's margins and means on the same draws") {
  const std::string text = GENERATE(R"yaml(
name: path functions, a time at the start, one between dates and one past the end
state: {S: 10, paid: 0}
sde: {dS: 0.3*S*dW}
time: {end: 1, steps: 4, watch: dates}
decisions:
  quit: {at: [0.75, 0, 0.4, 3], do: paid = 1 - t; stop, maximize: worth}
outputs:
  worth: paid + path_max(S) - S + integral(S)/10 - path_mean(S)/10 - crossed_below(S, 8) + at(S, 0.5)/10
)yaml",
                                    R"yaml(
name: two decisions beside reactions, of which one sets off an event
state: {X: 5, caught: 0}
reactions:
  birth: {equation: -> X, mass_action: 6}
  death: {equation: X ->, mass_action: 0.5}
time: {end: 2}
events: [{when: X < 1, do: X = 2; caught -= 1}]
decisions:
  harvest: {every: 0.5, from: 0, if: X > 2, do: caught += X - 3; X = 0, maximize: total}
  sell: {at: [1, 2], do: caught += X; stop, maximize: total}
outputs: {total: caught - integral(X)/10}
)yaml",
                                    R"yaml(
name: an input, a matrix, and vectors that are sorted, listed or summarised
inputs: {bias: normal()}
state: {a: zeros(3), b: zeros(17), c: zeros(65), M: [[0, 0], [0, 0]], paid: 0}
step: |
  a += normal(bias + zeros(3), 1)
  b += normal(zeros(17), 1)
  c += normal(zeros(65), 1)
  M[0, 1] += normal()
time: {steps: 2}
decisions:
  take: {every: 1, do: "paid = max(a) + max(b) + 3*mean(c) + M[0, 1] - 2*t; stop", maximize: paid}
outputs: {paid: paid}
)yaml",
                                    R"yaml(
name: an action that draws and tallies, with a discount and a view of its own
state: {x: 0, cost: 0}
step: x += normal()
time: {steps: 4}
tallies: {resets: {range: [0, 5], bins: 5}}
decisions:
  reset: {every: 1, using: [pos(x), x], discount: 0.9^t, do: "tally(resets, t); cost += uniform(); x = 0", minimize: loss}
outputs: {loss: cost + x^2}
)yaml",
                                    R"yaml(
name: a mean of a mean, which an event reads, on paths that stop
state: {x: 0, calls: 0}
step: |
  x += normal()
  if x < -1.5: stop
time: {steps: 4}
conditional_means:
  W: {of: "pos(at(V, 2))", at: [0, 1], discount: 1 + t}
  V: {of: pos(x) + path_min(x), at: [0, 2, 4]}
events: [{when: V > 0.5, do: calls += 1}]
outputs: {calls: calls, v: {value: V, at: [1, 2, 3]}, w: W}
)yaml",
                                    R"yaml(
name: one mean that a decision reads, and one that follows from it
state: {x: 0, paid: 0}
step: x += normal()
time: {steps: 3}
conditional_means:
  worth: {of: paid, at: [1, 2]}
  tail: {of: pos(x), at: [1, 2]}
decisions:
  sell: {at: [1, 2], if: paid == 0, do: paid = tail - 0.3*t, maximize: paid}
outputs: {paid: paid, worth: {value: worth, at: [1, 2]}}
)yaml");
  const Model model = with_learning(briefly_trained(text), {});
  const Check check = check_same_draws(model, model);
  INFO(model.name << ": " << check.note);
  CHECK(check.verdict == Verdict::Passed);
  CHECK_FALSE(check.note.ends_with("rounding"));
}

TEST_CASE("validate passes a rule and a conditional mean that are right", "[slow]") {
  const std::string under_sde = replaced(kMartingale, "step: x += normal()", "sde: {dx: dW}");
  for (const std::string& text : {std::string(kThreeOffers), std::string(kMartingale), under_sde}) {
    ValidateOptions options = quick_options(20'000, 2e6);
    options.compare_backends = false;
    const Checks checks = validate(briefly_trained(text), options);
    INFO(shown(checks));
    CHECK(checks.size() >= 5);
    for (const Check& check : checks) CHECK(check.verdict == Verdict::Passed);
  }
}

TEST_CASE("an expected optimum must lie between the rule's mean and its dual bound", "[slow]") {
  // Blind to the offers, the best rule gets 1/2.
  const std::string blind = replaced(kThreeOffers, "every: 1,", "every: 1, using: [t],");
  const std::string least = replaced(replaced(kThreeOffers, "got = offer", "got = -offer"), "maximize", "minimize");
  CHECK(verdict_on_optimum(replaced(kThreeOffers, "89/128", "0.66"), 1024) == Verdict::Failed);
  CHECK(verdict_on_optimum(replaced(kThreeOffers, "89/128", "0.75"), 1024) == Verdict::Failed);
  CHECK(verdict_on_optimum(replaced(least, "89/128", "-89/128"), 1024) == Verdict::Passed);
  CHECK(verdict_on_optimum(replaced(least, "89/128", "-0.66"), 1024) == Verdict::Failed);
  CHECK(verdict_on_optimum(replaced(least, "89/128", "-0.75"), 1024) == Verdict::Failed);

  SECTION("a poor rule is not blamed for its gap") { CHECK(verdict_on_optimum(blind, 64) != Verdict::Failed); }
  SECTION("the optimum may lie anywhere in a wide gap") {
    EngineRun run(briefly_trained(replaced(kThreeOffers, "89/128", "0.75")), {.paths = 20'000});
    OutputResult& got = run.result.outputs[0];
    got.details.at(0).dual.value().mean += 0.06;
    got.estimates[0].ci[1] += 0.06;
    CHECK(check_expectations(run, 1e-6).at(0).verdict == Verdict::Passed);
  }
  SECTION("with no bound, only the rule's side can fail") {
    CHECK(verdict_on_optimum(replaced(kThreeOffers, "89/128", "0.75"), 0) == Verdict::Weak);
    CHECK(verdict_on_optimum(replaced(kThreeOffers, "89/128", "0.66"), 0) == Verdict::Failed);
  }
}

TEST_CASE("an expected value allows for the regression's error, and for no more", "[slow]") {
  const auto check_of = [](const std::string& text) {
    const EngineRun run(briefly_trained(text), {.paths = 400'000});
    const Estimate& e = run.result.outputs[0].estimates[0];
    REQUIRE(e.regression_error > 3 * e.sd / std::sqrt(e.count));
    Check check = check_expectations(run, 1e-6).at(0);
    CHECK(check.detectable > 4 * e.regression_error);
    return check;
  };
  // No basis holds this chance exactly.
  const std::string chance = replaced(replaced(kMartingale, "of: x", "of: x > 0"), "pos(at(V, 1))", "at(V, 1)");
  CHECK(check_of(replaced(chance, "1/sqrt(2*pi)", "0.5")).verdict != Verdict::Failed);
  CHECK(check_of(replaced(chance, "1/sqrt(2*pi)", "0.9")).verdict == Verdict::Failed);
}

TEST_CASE("a fault in the rule or in a conditional mean is caught", "[slow]") {
  const Model right = with_learning(briefly_trained(kThreeOffers), {});
  const auto scaled = [](double factor) {
    return [factor](Learnt& learnt) {
      Regression& fit = learnt.rules.empty() ? learnt.means[0] : learnt.rules[0].margin;
      for (std::size_t i = 0; i < fit.table.size(); ++i)
        fit.table[i] *= static_cast<int>(i) % fit.basis.width() >= fit.basis.pieces_at(0) ? factor : 1;
    };
  };
  const auto fault_found = [](const Model& faulty, const Model& correct) {
    const Check check = check_same_draws(faulty, correct);
    CHECK(check.verdict == Verdict::Failed);
    return check.note;
  };
  // The first of these changes no choice.
  CHECK(fault_found(changed(right, scaled(1 + 1e-6)), right).ends_with("the margin of accept differs"));
  Model choosy = briefly_trained(replaced(kThreeOffers, "every: 1,", "every: 1, if: offer > 0.1,"));
  choosy.learnt = right.learnt;
  CHECK(fault_found(choosy, right).ends_with("whether the path may act on accept differs"));
  CHECK(fault_found(right, choosy).ends_with("whether the path may act on accept differs"));
  const Model means = with_learning(briefly_trained(kMartingale), {});
  CHECK(fault_found(changed(means, scaled(1 + 1e-6)), means).ends_with("V differs"));

  // The run has no dual bound, which must not open the margins of the rule's own mean.
  const ValidateOptions options = quick_options(20'000);
  EngineRun contrary(changed(right, scaled(-1)), options.run);
  CHECK(verdict_on(check_own_draws(contrary, right, options), "got: mean") == Verdict::Failed);
}

TEST_CASE("the reference back end follows the learnt rule, and keeps its bound", "[slow]") {
  const EngineRun run(briefly_trained(kThreeOffers), {.paths = 20'000, .backend = "reference"});
  CHECK(run.result.execution.backend == "reference");
  CHECK(run.result.execution.learning_seconds > 0);
  CHECK(run.result.outputs[0].details.at(0).dual.value().mean >= run.result.outputs[0].estimates[0].mean);
  CHECK(check_expectations(run, 1e-6).at(0).verdict == Verdict::Passed);
}

}  // namespace mcsim::validation
