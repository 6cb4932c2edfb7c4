// Quantiles, tail means, derived values, sensitivities and variance reduction, under `validate` and in the reference.
#include <algorithm>
#include <cmath>

#include "tests/validation/support.hpp"
#include "validation/reference.hpp"

namespace mcsim::validation {
namespace {

// X is exponential with mean m: its quantile is -m log(1 - p), and its tail mean m more.
const std::string kEstimated = R"yaml(
parameters: {m: 2, w: [1, 3]}
inputs:
  U: uniform()
  X: -m*log(U)
outputs:
  x:
    value: X
    lower_tail_means: [0.2]
    expect: {mean: 2, sd: 2, quantiles: {0.5: 2*log(2)}, tail_means: {0.9: 2 + 2*log(10)}, sensitivities: {m: 1}}
  die:
    value: ceil(6*U)
    expect: {quantiles: {0.6: 4}, tail_means: {0.5: 5}}
  square:
    value: w[1]*X^2
    expect: {sensitivities: {"m,m": 12, "w[1]": 8}}
derived:
  spread: sd(x)/mean(x)
  link: corr(x, die)
sensitivities: [m, [m, m], "w[1]"]
)yaml";

}  // namespace

TEST_CASE("right models pass whatever the scale of their parameters and outputs") {
  for (const char* text : {"parameters: {p: 25}\noutputs: {y: 'normal(p, 0.01) > 25.01'}\nsensitivities: [p]",
                           "parameters: {p: 1000}\noutputs: {y: 'pos(normal(p, 0.1) - 1000.1)'}\nsensitivities: [p]",
                           "outputs: {y: {value: '1e-200*normal(1, 1)', expect: {mean: 1e-200, sd: 1e-200}}}",
                           "outputs: {y: {value: '1e100*normal(1, 1)', expect: {mean: 1e100, sd: 1e100}}}"}) {
    const Checks checks = validate(read_model_text(text), quick_options(20'000, 4e7));
    CAPTURE(text, shown(checks));
    CHECK_FALSE(any_failed(checks));
    CHECK(std::ranges::count(checks, Verdict::Weak, &Check::verdict) == 0);
  }
}

TEST_CASE("estimators pass every check, under each kind of sampling", "[slow]") {
  for (const char* run : {"sampling: random", "sampling: antithetic", "sampling: sobol, replicates: 8"}) {
    const Checks checks = validate(read_model_text(kEstimated + "run: {" + run + "}\n"), quick_options(16384, 1e7));
    INFO(run << shown(checks));
    CHECK(!any_failed(checks));
    for (const char* subject : {"x: quantile 0.5", "x: tail mean 0.9", "die: quantile 0.6", "x: lower tail mean 0.2",
                                "x: sensitivity to m", "x, tail mean 0.9: sensitivity to m", "link: derived"}) {
      CHECK(verdict_on(checks, subject) == Verdict::Passed);
    }
  }
}

TEST_CASE("a wrong estimate of each kind is caught", "[slow]") {
  const ValidateOptions options = quick_options(40'000, 2e7);
  EngineRun faulty(read_model_text(replaced(replaced(kEstimated, "-m*log(U)", "0.7*m*log(U)^2"), "6*U", "7*U")),
                   options.run);
  const Checks expected = check_expectations(faulty, options.alpha);
  const Checks own = check_own_draws(faulty, read_model_text(kEstimated), options);
  INFO(shown(expected) << shown(own));
  for (const char* subject : {"x: quantile 0.5", "x: tail mean 0.9", "die: quantile 0.6", "x: sensitivity to m"}) {
    CHECK(verdict_on(expected, subject) == Verdict::Failed);
    CHECK(verdict_on(own, subject) == Verdict::Failed);
  }
  for (const char* subject :
       {"spread: derived", "x, quantile 0.5: sensitivity to m", "x, tail mean 0.9: sensitivity to m"})
    CHECK(verdict_on(own, subject) == Verdict::Failed);
}

TEST_CASE("a control variate's smaller error is the one that is tested") {
  const std::string text =
      "inputs: {U: uniform()}\noutputs:\n  x: {value: U + U^2/10, control: {value: U, mean: 0.5}, expect: 16/30}\n";
  const auto verdict = [](const std::string& scenario) {
    return check_expectations(EngineRun(read_model_text(scenario), quick_options(100'000).run), 1e-6)[0].verdict;
  };
  CHECK(verdict(text) == Verdict::Passed);
  CHECK(verdict(replaced(text, "16/30", "16/30 + 1e-3")) == Verdict::Failed);  // one plain standard error
}

TEST_CASE("a precision that is not reached fails") {
  const Model model = read_model_text("outputs:\n  x: {value: normal(), precision: {abs: 1e-6}}\n");
  CHECK(verdict_on(check_expectations(EngineRun(model, quick_options(1000).run), 1e-6), "precision") ==
        Verdict::Failed);
}

TEST_CASE("the reference back end gives what is asked, or names what it leaves out") {
  const EngineRun run(read_model_text(kEstimated), {.paths = 4000, .backend = "reference"});
  const Checks checks = check_expectations(run, 1e-6);
  INFO(shown(checks));
  CHECK(checks.size() == 9);
  for (const Check& check : checks) CHECK(check.verdict >= Verdict::Weak);
  CHECK(!any_failed(checks));
  // The exponential's coefficient of variation is 1, and its estimate has the variance 1 / n.
  const Estimate& spread = run.result.derived.at(0).estimate;
  CHECK(std::abs(spread.mean - 1) < 5 / std::sqrt(4000));
  CHECK(std::abs(std::log(spread.standard_error * std::sqrt(4000))) < 0.7);

  const Model binned = read_model_text("outputs:\n  x: {value: normal(), histogram: true}\n");
  CHECK(run_reference(binned, {.paths = 10}).warnings.at(0).find("'histogram' of 'x'") != std::string::npos);
  CHECK_THROWS_AS(run_reference(read_model_text(kEstimated), {.paths = 1'000'000'000}), InputError);
}

}  // namespace mcsim::validation
