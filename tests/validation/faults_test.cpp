// Each check catches the faults that it is meant for.
#include "tests/validation/planted.hpp"

namespace mcsim::validation {
namespace {

const char* const kWalk = R"yaml(
state: {x: 0, y: 0}
sde:
  dx: dW1
  dy: (1 - y)*dt + dW2
correlation:
  - [dW1, dW2, 0.3]
time: {start: 0, dt: 0.01, steps: 100}
outputs:
  average: path_mean(y)
  product: x*y
run: {refine: false}
)yaml";

}  // namespace

TEST_CASE("an off-by-one step is caught on the same draws") {
  CHECK(Planted(kWalk, "steps: 100", "steps: 101").on_same_draws() ==
        "path 0, in step 100, which ends at t = 1.01: whether the path has ended differs");
  CHECK(Planted(kWalk, "path_mean(y)", "integral(y)").on_same_draws() ==
        "path 0, at its end: the output average differs");
}

TEST_CASE("the first step and variable that differ are named") {
  CHECK(Planted(kWalk, "(1 - y)", "(1 - y + 1e-4*(t > 0.495))").on_same_draws() ==
        "path 0, in step 49, which ends at t = 0.5: y differs");
}

TEST_CASE("a fault in a tally or in a draw's argument is caught on the same draws") {
  const char* text = R"yaml(
state: {x: 0}
tallies: {seen: {range: [0, 1], bins: 4}}
step: x = normal(0, 1.00); tally(seen, x, 2)
time: {steps: 3}
outputs: {x: x}
)yaml";
  CHECK(Planted(text, "1.00", "1.01").on_same_draws().find("the argument 'sd'") != std::string::npos);
  const Planted weight(text, "x, 2", "x, 2.2");
  CHECK(weight.on_same_draws().find("of the tally seen") != std::string::npos);
  CHECK(verdict_on(weight.on_own_draws(20'000), "seen: bins") == Verdict::Failed);
}

TEST_CASE("a dropped correlation is caught on the reference's own draws") {
  const Planted planted(replaced(kWalk, "dt: 0.01, steps: 100", "dt: 0.5, steps: 2"), "0.3]", "0]");
  CHECK(verdict_on(planted.on_own_draws(10'000), "product: mean") == Verdict::Failed);
}

TEST_CASE("a sampler whose sd is 1% off is caught", "[slow]") {
  const Planted planted("outputs:\n  x: {value: normal(), expect: {sd: 1}}\n", "normal()", "1.01*normal()");
  CHECK(verdict_on(planted.on_own_draws(2'000'000), "x: sd") == Verdict::Failed);
  CHECK(any_failed(check_expectations(EngineRun(planted.faulty, quick_options(4'000'000).run), 1e-6)));
}

TEST_CASE("two sites that share a stream are caught") {
  const Planted planted("inputs:\n  a: uniform()\n  b: uniform()\noutputs:\n  total: a + b\n", "b: uniform()", "b: a");
  CHECK(verdict_on(planted.on_own_draws(10'000), "total: sd") == Verdict::Failed);
}

TEST_CASE("a missing factor 2 in a dimerisation is caught") {
  const Planted planted(R"yaml(
state: {A: 20, B: 0}
reactions:
  pair: {equation: 2 A -> B, mass_action: 0.05}
time: {end: 1}
outputs: {dimers: B}
)yaml",
                        "mass_action: 0.05", "propensity: 0.05*A*(A - 1)");
  CHECK(planted.on_same_draws().ends_with("the propensity of pair differs"));
  CHECK(verdict_on(planted.on_own_draws(1000), "dimers: mean") == Verdict::Failed);
}

TEST_CASE("a wrong discrete law with the right mean and sd is caught") {
  const Planted planted("outputs:\n  count: poisson(1)\n", "poisson(1)", "2*bernoulli(0.5)");
  const Checks checks = planted.on_own_draws(10'000);
  CHECK(verdict_on(checks, "count: mean") == Verdict::Passed);
  CHECK(verdict_on(checks, "count: cdf gap") == Verdict::Failed);
}

TEST_CASE("a wrong condition for counting a path is caught") {
  const Planted planted("inputs: {u: uniform()}\noutputs:\n  x: {value: 1, given: u < 0.5}\n", "0.5", "0.6");
  CHECK(verdict_on(planted.on_own_draws(10'000), "x: share counted") == Verdict::Failed);
}

}  // namespace mcsim::validation
