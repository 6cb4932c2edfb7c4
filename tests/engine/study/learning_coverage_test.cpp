// Models that are hard to learn: their results must be right, or else their intervals must say that they are not.
#include <fmt/core.h>

#include <cmath>
#include <cstdint>
#include <string>

#include "tests/engine/study/support.hpp"

namespace mcsim {
namespace {

constexpr const char* kAsset =
    "parameters: {K: 100, r: 0.05}\nsde: {dS: r*S*dt + 0.25*S*dW}\ntime: {end: 1}\nstate: {S: 100, ";
/// A lattice gives this for a put on that asset, with 50 dates.
constexpr double kPut = 7.962256;

Result run_hard(const std::string& text, std::uint64_t paths) {
  return run(read_model_text(text), {.paths = paths, .seed = 1, .backend = "cpu", .keeps_plot_data = false});
}

/// The first output is the mean V of `of`, and the second is its closed form on the same paths.
std::string with_factors(int count, const char* of, const char* exact, int training_paths) {
  return fmt::format(
      "parameters: {{n: {}, s: 1, w: 'linspace(1, 10, n)^2'}}\nstate: {{X: zeros(n)}}\ntime: {{steps: 2}}\n"
      "step: X += normal(zeros(n), s)\nconditional_means: {{V: {{of: '{}', at: [1]}}}}\n"
      "outputs: {{V: {{value: V, quantiles: 0.995}}, E: {{value: 'at({}, 1)', quantiles: 0.995}}}}\n"
      "run: {{training_paths: {}}}\n",
      count, of, exact, training_paths);
}

/// Gives the learnt quantile over the exact one, and checks that its interval holds that.
double ratio_of_quantiles(const Result& result) {
  const LevelEstimate& learnt = result.outputs[0].details[0].quantiles[0];
  const double exact = result.outputs[1].details[0].quantiles[0].value;
  CAPTURE(learnt.value, learnt.regression_error);
  CHECK(learnt.ci[0] <= exact);
  CHECK(exact <= learnt.ci[1]);
  return learnt.value / exact;
}

void check_rule(const Result& result, double optimum, double shortfall) {
  const Estimate& e = result.outputs[0].estimates[0];
  CAPTURE(e.mean, e.standard_error);
  CHECK(std::abs(e.mean - optimum) <= 3 * e.standard_error + shortfall * optimum);
}

void check_covers(const Result& result, double optimum) {
  CHECK(result.outputs[0].estimates[0].ci[0] <= optimum);
  CHECK(optimum <= result.outputs[0].estimates[0].ci[1]);
}

}  // namespace

TEST_CASE("a conditional mean follows many factors", "[slow]") {
  const Result result = run_hard(with_factors(70, "dot(w, X < -2)", "dot(w, norm_cdf(-2 - X))", 40'000), 50'000);
  CHECK(ratio_of_quantiles(result) == Approx(1).margin(0.02));
}

TEST_CASE("the interval of a conditional mean allows for what no basis holds", "[slow]") {
  // The vector is too long to be seen, so no fit can hold the product of two of its elements.
  const Result result = run_hard(
      "inputs: {X: 'normal(zeros(300), 1)'}\nstate: {y: 0}\ntime: {steps: 2}\n"
      "step: 'y += normal() + (X[0]*X[1] if t > 0 else 0)'\nconditional_means: {V: {of: y, at: [1]}}\n"
      "outputs: {V: {value: V, quantiles: 0.95}, E: {value: 'at(y, 1) + X[0]*X[1]', quantiles: 0.95}}\n"
      "run: {training_paths: 4096}",
      20'000);
  CHECK(ratio_of_quantiles(result) < 0.9);
}

TEST_CASE("a sensitivity that leaves a mean's 'of' alone leaves its estimates alone", "[slow]") {
  const std::string text = with_factors(4, "sum(X^2)", "sum(X^2) + n*s^2", 4096);
  const OutputResult plain = run_hard(text, 5000).outputs[0];
  const OutputResult moved = run_hard(text + "sensitivities: [s]", 5000).outputs[0];
  CHECK(moved.estimates[0].mean == plain.estimates[0].mean);
  CHECK(moved.details[0].quantiles[0].value == plain.details[0].quantiles[0].value);
}

TEST_CASE("a conditional mean keeps to the range of its 'of', and not to that of a sample") {
  const Result result = run_hard(
      "state: {x: 0}\nstep: x += normal(0, 1 if t < 1 else 0.1)\ntime: {steps: 2}\nrun: {training_paths: 2048}\n"
      "conditional_means: {P: {of: x > 0, at: [1]}, C: {of: pos(x), at: [1]}}\noutputs: {P: P, C: C, x: 'at(x, 1)'}",
      200'000);
  CHECK(result.outputs[0].estimates[0].min == 0);
  CHECK(result.outputs[0].estimates[0].max == 1);
  CHECK(result.outputs[1].estimates[0].min == 0);
  CHECK(result.outputs[1].estimates[0].max == Approx(result.outputs[2].estimates[0].max).epsilon(0.03));
}

TEST_CASE("a decision that does not stop is learnt though 'using' hides what it changes", "[slow]") {
  check_rule(run_hard(std::string(kAsset) +
                          "done: 0, price: 0, when: 0}\noutputs: {v: done*exp(-r*when)*(K - price)}\n"
                          "decisions: {ex: {every: 0.02, if: S < K and not done, do: done = 1; price = S; when = t, "
                          "maximize: v, using: [S]}}\nrun: {dual_paths: 0}",
                      400'000),
             kPut, 5e-3);
  // This is the secretary problem.
  check_rule(run_hard("state: {best: 0, x: 0, leads: 0, chosen: -1}\ntime: {steps: 30}\n"
                      "step: x = uniform(); leads = x > best; best = max(best, x)\noutputs: {win: chosen == best}\n"
                      "decisions: {hire: {every: 1, if: leads and chosen < 0, do: chosen = x, maximize: win, "
                      "using: [leads]}}\nrun: {dual_paths: 0}",
                      400'000),
             0.378651, 5e-3);
}

TEST_CASE("a rule with 'using' finds the corners of its margin", "[slow]") {
  const std::string put = std::string(kAsset) +
                          "paid: 0}\noutputs: {v: paid}\nrun: {dual_paths: 0}\n"
                          "decisions: {ex: {every: 0.02, do: paid = exp(-r*t)*pos(K - S); stop, maximize: v";
  CHECK(run_hard(put + ", using: [S]}}", 100'000).outputs[0].estimates[0].mean ==
        Approx(run_hard(put + "}}", 100'000).outputs[0].estimates[0].mean).epsilon(1e-3));
  // This is Wald's sequential test, whose least loss comes from dynamic programming.
  check_rule(run_hard("inputs: {H: bernoulli(0.5)}\nstate: {Y: 0}\nstep: Y += normal(0.3*(2*H - 1), 1)\n"
                      "time: {steps: 40}\noutputs: {loss: '0.01*t + ((Y > 0) != H)'}\nrun: {dual_paths: 0}\n"
                      "decisions: {halt: {every: 1, do: stop, minimize: loss, using: [Y]}}",
                      1'000'000),
             0.197733, 0.01);
}

TEST_CASE("the dual bound does not foresee a jump", "[slow]") {
  // The best is to sell at t = 3, for 3 exp(-3/4).
  const Result result = run_hard(
      "state: {alive: 1}\nnoise: {dN: {rate: 0.1*(1 + t)}}\nsde: {dalive: -alive*dN}\ntime: {end: 10}\n"
      "decisions: {sell: {every: 1, do: stop, maximize: v}}\noutputs: {v: alive*t}",
      200'000);
  check_rule(result, 1.417100, 1e-3);
  CHECK(result.outputs[0].estimates[0].ci[1] < 1.03 * 1.417100);
}

TEST_CASE("the dual bound does not foresee the draws of a choice or of the output", "[slow]") {
  // Each of ten turns may draw x again, at a cost.
  double best = 0;
  for (double worth = 0.5, turn = 0; turn < 10; ++turn) {
    best = worth - 0.05;
    worth = (1 + best * best) / 2;
  }
  const Result rolls = run_hard(
      "state: {x: 0, n: 0}\ntime: {steps: 10}\nstep: n += 0\noutputs: {v: x - 0.05*n}\n"
      "decisions: {roll: {every: 1, do: x = uniform(); n += 1, maximize: v}}",
      100'000);
  check_rule(rolls, best, 5e-3);
  CHECK(rolls.outputs[0].details[0].dual.value_or(Dual()).mean == Approx(best).epsilon(0.05));
  const Result noisy = run_hard(
      "state: {X: 0}\nsde: {dX: dW}\ntime: {end: 1}\noutputs: {v: abs(X) - t + normal()}\n"
      "decisions: {sell: {every: 0.1, do: stop, maximize: v}}",
      100'000);
  CHECK(noisy.outputs[0].details[0].dual.value_or(Dual()).mean ==
        Approx(noisy.outputs[0].estimates[0].mean).margin(0.02));
}

TEST_CASE("the interval of an optimum allows for events that no outer path met", "[slow]") {
  check_covers(run_hard("state: {v: 0}\nstep: 'if bernoulli(1e-6): v = -1e6; stop'\ntime: {steps: 10}\n"
                        "decisions: {insure: {at: [0], do: v = -5; stop, maximize: out}}\noutputs: {out: v}",
                        10'000'000),
               -5);
}

TEST_CASE("a rule with many dates is near the optimum", "[slow]") {
  // On the same paths, more dates must not lose. Their optimum is 0.12% higher.
  const auto put_with = [](const char* every) {
    const std::string text = fmt::format(
        "{}paid: 0}}\noutputs: {{v: paid}}\nrun: {{dual_paths: 0}}\nevents: [{{every: 0.004, do: paid = 0}}]\n"
        "decisions: {{ex: {{every: {}, do: paid = exp(-r*t)*pos(K - S); stop, maximize: v}}}}",
        kAsset, every);
    return run_hard(text, 200'000).outputs[0].estimates[0].mean;
  };
  CHECK(put_with("0.004") > put_with("0.02") * (1 - 1e-3));
}

}  // namespace mcsim
