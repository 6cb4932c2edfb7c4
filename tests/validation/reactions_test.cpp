// Reaction networks: the reference against closed forms, and the engine against the reference.
#include <fmt/core.h>

#include "tests/validation/support.hpp"

namespace mcsim::validation {
namespace {

const char* const kKnownNetworks[] = {
    // One pair meets at rate k. The integral of a decay is 5 (1 - exp(-1)).
    R"yaml(
state: {A: 2, B: 0, X: 4.9999999999999}
reactions:
  pair: {equation: 2 A -> B, mass_action: 0.5}
  decay: {equation: X -> 0, mass_action: 1}
time: {start: 1, end: 2}
outputs:
  paired: {value: B, at: [1.5, 2], expect: "[1 - exp(-0.25), 1 - exp(-0.5)]"}
  average: {value: path_mean(X), expect: 5*(1 - exp(-1))}
  weighted: {value: integral(X*exp(t - 1)), expect: 5}
  firings: {value: step_index, expect: 6 - exp(-0.5) - 5*exp(-1)}
)yaml",
    // Each count is Poisson, with the integral of its propensity as the mean.
    R"yaml(
tables:
  pulse: {x: [0, 1, 1.001], y: [0, 2000, 0], interpolate: previous}
state: {X: 0, Y: 0, Z: 0}
reactions:
  ramp: {equation: 0 -> X, propensity: t}
  burst: {equation: 0 -> Y, propensity: pulse(t)}
  wave: {equation: 0 -> Z, mass_action: (t >= 1)*(1 + sin(5*t))}
time: {end: 2}
outputs:
  counts: {value: "[X, Y, Z]", expect: {mean: "[2, 2, 1 + (cos(5) - cos(10))/5]"}}
)yaml",
    // With no end, the path waits for its events, and ends at the last decay.
    R"yaml(
state: {X: 0, due: 2}
reactions:
  decay: {equation: X -> 0, mass_action: 1}
events:
  - {at: [1], do: due += 1}
  - {when: t >= due and due > 2, do: X += 0.1*20}
outputs:
  last: {value: t, expect: 4.5}
  left: {value: X, at: [3, 4, 100], expect: "[2, 2*exp(-1), 0]"}
)yaml",
    R"yaml(
state: {X: 4000}
reactions:
  decay: {equation: X -> 0, mass_action: 1}
time: {end: 0.1, dt: 0.02}
outputs:
  left: {value: X, expect: 4000*exp(-0.1)}
run: {method: tau_leap}
)yaml",
    R"yaml(
state: {X: 1000}
reactions:
  decay: {equation: X -> 0, mass_action: 1}
time: {end: 0.5, steps: 2}
outputs:
  left: {value: X, expect: 1000*exp(-0.5)}
run: {method: langevin}
)yaml"};

}  // namespace

TEST_CASE("the reference and the engine meet known values of networks, and each other", "[slow]") {
  for (const char* text : kKnownNetworks) {
    const Model model = read_model_text(text);
    const Checks alone = check_expectations(EngineRun(model, {.paths = 1000, .backend = "reference"}), 1e-6);
    const Checks both = validate(model, quick_options(1000, 1e6));
    INFO(text << shown(alone) << shown(both));
    for (const Check& check : alone) CHECK(check.verdict == Verdict::Passed);
    CHECK(!any_failed(both));
    CHECK(verdict_on(both, "paths") == Verdict::Passed);
  }
}

TEST_CASE("the bare langevin scheme has its known moments in the reference and in the engine") {
  // Two Euler steps give the variance 0.75^2 * 250 + 0.25 * 750.
  const Model model = read_model_text(R"yaml(
state: {X: 1000}
reactions:
  decay: {equation: X -> 0, mass_action: 1}
time: {end: 0.5, steps: 2}
outputs:
  left: {value: X, expect: {mean: 562.5, sd: sqrt(328.125)}}
run: {method: langevin, refine: false}
)yaml");
  for (const char* backend : {"reference", "cpu"}) {
    for (const Check& check : check_expectations(EngineRun(model, {.paths = 2000, .backend = backend}), 1e-6)) {
      CHECK(check.verdict == Verdict::Passed);
    }
  }
}

TEST_CASE("the engine follows a large network with events as the reference does, under each method") {
  const int species = GENERATE(70, 252);  // Under ssa the first has sums, and the second a tree.
  std::string text = "inputs:\n  k: uniform(1, 2)\nreactions:\n", state = "state:\n  boost: 1\n";
  for (int i = 0; i < species; ++i) {
    state += fmt::format("  X{}: {}\n", i, i % 3 == 0 ? 3 : 0);
    text += fmt::format("  r{0}: {{equation: {2}X{0} -> X{1}, mass_action: k*boost}}\n", i, (i + 1) % species,
                        i % 2 == 0 ? "" : "2 ");
  }
  text += state + R"yaml(
events:
  - {every: 0.1, do: X1 += poisson(1)}
  - {when: X1 > 2, do: boost *= 0.5; X1 = 0}
time: {end: 0.35, dt: 0.04}
outputs:
  seen: "[path_max(X1), integral(X4), at(X1, 0.3), boost]"
)yaml";
  for (const char* method : {"ssa", "tau_leap", "langevin"}) {
    const Model model = read_model_text(text + fmt::format("run: {{method: {}}}\n", method));
    const Check check = check_same_draws(model, model, quick_options(0, 4e5));
    INFO(method << shown({check}));
    CHECK(check.verdict == Verdict::Passed);
    if (species > 70) break;
  }
}

TEST_CASE("the tables of mass action give each order of reaction its own law") {
  const int species = GENERATE(60, 340);  // The first has sums, and the second a tree.
  const bool has_other_laws = GENERATE(false, true);
  std::string text = "reactions:\n", state = "state:\n";
  for (int i = 0; i < species; ++i) {
    const std::array sides = {"0",           "X{0}",          "2 X{0}",
                              "X{0} + X{1}", "2 X{0} + X{1}", has_other_laws ? "4 X{0}" : "3 X{0}"};
    state += fmt::format("  X{}: {}\n", i, 2 + i % 5);
    text += fmt::format("  r{}: {{equation: {} -> X{}, mass_action: {}}}\n", i,
                        fmt::format(fmt::runtime(sides[i % sides.size()]), i, (i + 7) % species), (i + 1) % species,
                        0.1 * (1 + i % 4));
  }
  const Model model = read_model_text(text + state + "time: {end: 0.2}\noutputs: {y: X1 + X2}\n");
  const Check check = check_same_draws(model, model, quick_options(0, 4e5));
  INFO(shown({check}));
  CHECK(check.verdict == Verdict::Passed);
}

}  // namespace mcsim::validation
