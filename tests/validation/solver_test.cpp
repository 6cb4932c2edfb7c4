// The reference's adaptive solver against known solutions, and the checks of models that take it.
#include <cmath>
#include <string>

#include "tests/validation/planted.hpp"

namespace mcsim::validation {
namespace {

const char* const kKnownSolutions[] = {
    // These two are ROBER and VDPOL of the Bari test set for initial value problems.
    R"yaml(
state: {A: 1, B: 0, C: 0}
reactions:
  slow: {equation: A -> B, mass_action: 0.04}
  fast: {equation: 2 B -> B + C, mass_action: 6e7}
  back: {equation: B + C -> A + C, mass_action: 1e4}
time: {end: 1e11}
outputs: {end: {value: "[A, B]", expect: [0.2083340149701255e-7, 0.8333360770334713e-13]}}
run: {method: ode}
)yaml",
    R"yaml(
state: {x: 2, y: 0}
sde: {dx: y*dt, dy: ((1 - x^2)*y - x)/1e-6*dt}
time: {end: 2}
outputs: {end: {value: "[x, y]", expect: [1.706167732170483, -0.8928097010247975]}}
)yaml",
    R"yaml(
state: {x: 0, v: 1}
sde: {dx: v*dt, dv: -x*dt}
time: {end: 5}
outputs:
  extremes: {value: "[path_max(x), path_min(v), path_max(path_max(x) - x)]", expect: [1, -1, 2]}
  areas: {value: "[path_mean(x^2), integral(x > 0.5)]", expect: [0.5 - sin(10)/20, 2*pi/3]}
  first: {value: "first_time([x, -v] > 0.5, 9)", expect: [pi/6, 2*pi/3]}
  seen: {value: "[ever(x > 0.9999), ever(x > 1.0001), crossed_below(x, -0.99)]", expect: [1, 0, 1]}
  lately: {value: "change(x, 2)", at: [1, 3], expect: [sin(1), sin(3) - sin(1)]}
)yaml",
    // The ball bounces at t = 1, 2 and 2.5.
    R"yaml(
state: {h: 1, v: 0, last: 0, late: 0}
sde: {dh: v*dt, dv: -2*dt}
events:
  - {when: h < 0, do: v = -0.5*v; h = 0; last = t}
  - {when: last > 1.5, keep: {rebound: v}, delay: 0.25, do: late = rebound + t}
time: {end: 2.6}
outputs: {end: {value: "[last, h, late]", expect: [2.5, 0.015, 2.75]}}
run: {method: ode}
)yaml",
    R"yaml(
tables: {drip: {x: [0, 1, 1.001], y: [0, 1000, 0], interpolate: previous, beyond: constant}}
state: {x: 0, y: 0, z: 0, w: 0, s: 0}
sde: {dx: -x*dt, dy: drip(t)*dt, dz: (t % 0.3 < 0.1)*dt, dw: (y > 0.5)*dt}
step: s += x
events: [{every: 1, from: 0, do: x += 1}]
time: {end: 3, steps: 3}
outputs: {end: {value: "[y, z, w, s]", expect: [1, 1, 1.9995, 3*exp(-1) + 2*exp(-2) + exp(-3)]}}
run: {method: ode}
)yaml",
    R"yaml(
state: {A: 1}
reactions: {decay: {equation: A -> 0, mass_action: 1}}
step: A += dt
time: {end: 1, steps: 2, watch: dates}
outputs: {seen: {value: "[path_min(A), A]", expect: "[1, exp(-1) + exp(-0.5)/2 + 0.5]"}}
run: {method: ode}
)yaml",
    // The first pair is one species, so it meets at the rate A^2/2. C falls below 0.
    R"yaml(
state: {A: [1, 1], B: 0, C: 0}
reactions:
  pair: {for: i in range(2), if: i == 0, equation: "A[i] + A[0] -> (t) B", mass_action: 1}
  drain: {equation: 0.5 C -> 0, propensity: 3}
time: {end: 1, dt: 0.3}
outputs:
  end: {value: "[A[0], A[1], B, C, sum(firings(pair))]", expect: [0.5, 1, log(2)/2 - 0.25, -1.5, 0.25]}
  average: {value: "path_mean(A[0])", expect: log(2)}
run: {method: ode}
)yaml"};

const char* const kUncertainDecay = R"yaml(
inputs: {k: "uniform(1, 2)"}
state: {A: 1, B: 0}
reactions:
  decay: {equation: A -> B, mass_action: 1.0*k}
time: {end: 1}
outputs: {A: A, total: A + B}
run: {method: ode}
)yaml";

}  // namespace

TEST_CASE("the reference's solver meets known solutions to a tenth of the engine's tolerance", "[slow]") {
  for (const char* text : kKnownSolutions) {
    const EngineRun run(read_model_text(text), {.paths = 1, .backend = "reference"});
    for (const EngineColumn& column : run.columns()) {
      const double known = column.layout.expected.at(column.index).mean.value();
      CAPTURE(text, column.layout.name, column.estimate.mean, known);
      CHECK(std::abs(column.estimate.mean - known) <= 1e-9 * std::abs(known));
    }
  }
}

TEST_CASE("the engine's solver agrees with the reference's on the known solutions") {
  for (const char* text : kKnownSolutions) {
    const Model model = read_model_text(text);
    const Check check = check_same_draws(model, model);
    INFO(text << shown({check}));
    CHECK(check.verdict == Verdict::Passed);
  }
}

TEST_CASE("the reference's solver fails a path that blows up") {
  CHECK(reference_failure("state: {x: 1}\nsde: {dx: x^2*dt}\ntime: {end: 2}\noutputs: {x: x}\n") ==
        "the solver cannot meet its tolerance at t = 1");
}

TEST_CASE("under the solver, a rate that is off by 1e-4 is caught path by path") {
  CHECK(Planted(kUncertainDecay, "1.0*k", "1.0001*k").on_same_draws(1e6) == "path 0, at its end: the output A differs");
}

TEST_CASE("under the solver, the reference's own draws catch a wrong law and a small leak", "[slow]") {
  CHECK(verdict_on(Planted(kUncertainDecay, "(1, 2)", "(1, 3)").on_own_draws(1000, 1e7), "A: mean") == Verdict::Failed);
  const Checks leaky = Planted(kUncertainDecay, "-> B", "-> 0.9999 B").on_own_draws(1000, 1e7);
  CHECK(verdict_on(leaky, "total: mean") == Verdict::Failed);
}

TEST_CASE("an error that chaos has amplified is put down to the solver's tolerance", "[slow]") {
  const Model model = read_model_text(R"yaml(
state: {x: 1, y: 1, z: 20}
sde: {dx: 10*(y - x)*dt, dy: (x*(28 - z) - y)*dt, dz: (x*y - 8/3*z)*dt}
time: {end: 15}
outputs: {x: x}
)yaml");
  const Check check = check_same_draws(model, model);
  INFO(shown({check}));
  CHECK(check.verdict == Verdict::Passed);
  CHECK(check.note.ends_with("put down to the solver's tolerance"));
}

}  // namespace mcsim::validation
