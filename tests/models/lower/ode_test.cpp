#include <fmt/core.h>

#include <numbers>
#include <variant>

#include "engine/estimate/steps/planner.hpp"
#include "models/lower/ode/choice.hpp"
#include "tests/models/lower/support.hpp"

namespace mcsim::testing {
namespace {

const std::string kByOde = "run: {method: ode}\n";

/// Local errors of 1e-8 add up along a path, so the default allows thirty of them.
void check_relative(const std::string& yaml, const Values& expected, double tolerance = 3e-7) {
  const Values found = columns_of(yaml);
  CAPTURE(yaml, found, expected);
  REQUIRE(found.size() == expected.size());
  for (std::size_t i = 0; i < found.size(); ++i) CHECK(std::abs(found[i] / expected[i] - 1) <= tolerance);
}

std::string decay_of(const std::string& start, const std::string& rest) {
  return "state: {X: " + start + "}\nsde: {dX: -X*dt}\n" + rest;
}

std::size_t statements_of(const std::string& yaml) {
  return ir::count_path_statements(lower(read_model_text(yaml)).program);
}

std::string ring_of(int patches, const std::string& outputs) {
  return "parameters: {n: " + std::to_string(patches) + R"(}
state: {I: "[10*(k == 0) for k in range(n)]"}
reactions:
  grow: {for: k in range(n), equation: "I[k] -> 2 I[k]", mass_action: 0.1}
  right: {for: k in range(n), equation: "I[k] -> I[(k + 1) % n]", mass_action: 0.5}
  left: {for: k in range(n), equation: "I[(k + 1) % n] -> I[k]", propensity: "0.5*I[(k + 1) % n]"}
time: {end: 1}
outputs: )" +
         outputs + "\n" + kByOde;
}

}  // namespace

TEST_CASE("the solver gives Robertson's published values over sixteen powers of ten", "[lower][ode]") {
  const std::string network = R"(
state: {A: 1, B: 0, C: 0}
reactions:
  slow: {equation: A -> B, mass_action: 0.04}
  fast: {equation: 2 B -> B + C, mass_action: 6e7}
  back: {equation: B + C -> A + C, mass_action: 1e4}
time: {end: 1e11}
outputs: {A: {value: A, at: [40, 1e11]}, B: {value: B, at: [1e-7, 1e11]}}
)";
  check_relative(network + kByOde, {0.7158270687, 2.083340149701255e-8, 4e-9, 8.333360770334713e-14});
}

TEST_CASE("the solver's error follows the tolerance, with steps of order 5", "[lower][ode]") {
  const auto run = [](const std::string& tolerance) {
    const std::string yaml =
        "state: {x: 1}\nsde: {dx: x*cos(t)*dt}\ntime: {end: 20}\noutputs: {x: x}\nrun: {tolerance: ";
    const ir::Program program = lower(read_model_text(yaml + tolerance + "}")).program;
    return ir::Evaluator(program).run_path(0, 0);
  };
  const ir::PathResult loose = run("1e-6"), tight = run("1e-11");
  const double truth = std::exp(std::sin(20.0));
  CHECK(std::abs(loose.columns[0] / truth - 1) < 3e-5);
  CHECK(std::abs(loose.columns[0] / truth - 1) > 3e-10);
  CHECK(std::abs(tight.columns[0] / truth - 1) < 3e-10);
  CHECK(tight.steps > 7 * loose.steps);
  CHECK(tight.steps < 13 * loose.steps);
}

TEST_CASE("each state is solved at its own scale", "[lower][ode]") {
  for (const double start : {1e-30, 1.0, 1e30}) {
    check_relative(decay_of(fmt::format("{}", start), "time: {end: 30}\noutputs: {X: X}"), {start * std::exp(-30)});
  }
  check_relative(
      "state: {big: 1e20, a: 1e-20, b: 0}\nsde: {dbig: -0.001*big*dt, da: -3*a*dt, db: (3*a - b)*dt}\n"
      "time: {end: 2}\noutputs: {b: b}",
      {1.5e-20 * (std::exp(-2) - std::exp(-6))});
  // Below the floor, each of about 150 steps may be wrong by a hundredth.
  const std::string sunk = "outputs: {below: ever(X < 0), log: 'at(log(X), 300)', X: X}";
  check_near(columns_of(decay_of("1", "time: {end: 2000}\n" + sunk)), {0, -300, 0}, 1.5);
  // It sinks to 1e-16 of its start, and comes back.
  check_relative("state: {x: 1}\nsde: {dx: (t - 8.5)*x*dt}\ntime: {end: 17}\noutputs: {x: x}", {1}, 1e-6);
  check_relative(
      "state: {x: 0}\nsde: {dx: 1e7*(1 - cos(t))*dt}\ntime: {end: 2}\noutputs: {x: x}\nrun: {tolerance: 1e-11}",
      {1e7 * (2 - std::sin(2))});
  // These rates are nothing but rounding, which must not stall the solver.
  check_near(columns_of("state: {x: 1, y: 0, z: 0}\nsde: {dx: -x*dt, dy: (x*0.3 - x*0.1 - x*0.2)*dt, dz: (y - z)*dt}\n"
                        "time: {end: 5}\noutputs: {z: z}"),
             {0});
}

TEST_CASE("rate equations take real amounts, negative rates and any coefficient", "[lower][ode]") {
  const std::string rest = "time: {end: 2}\noutputs: {A: A, B: B}\n" + kByOde;
  check_relative("state: {A: 2.5, B: 0}\nreactions: {r: {equation: 2 A -> 0.5 B, mass_action: 3}}\n" + rest,
                 {2.5 / 16, 2.5 * 15 / 64});
  check_relative("state: {A: 0, B: 1}\nreactions: {r: {equation: A -> B, propensity: A - B}}\n" + rest,
                 {(1 - std::exp(-4)) / 2, (1 + std::exp(-4)) / 2});
  check_relative(
      "state: {A: 1, B: 0, n: 1}\nsde: {dn: dt}\nreactions: {r: {equation: A -> (n*t) B, propensity: 1}}\n" + rest,
      {-1, 2 + 8.0 / 3});
  check_relative(
      "state: {A: [1, 1]}\nreactions: {r: {for: j in range(2), equation: 'A[0] + A[j] -> 0', mass_action: 1, if: j == "
      "0}}\n"
      "time: {end: 2}\noutputs: {A: 'A[0]', fired: sum(firings(r))}\n" +
          kByOde,
      {1.0 / 3, 1.0 / 3});
}

TEST_CASE("a long family has the same solution as a short one, and no more code", "[lower][ode]") {
  const std::string outputs = "{a: 'I[0]', b: 'I[n - 2]', all: sum(I)}";
  const Values truth{10 * std::exp(-0.9) * std::cyl_bessel_i(0, 1.0), 10 * std::exp(-0.9) * std::cyl_bessel_i(2, 1.0),
                     10 * std::exp(0.1)};
  for (const int patches : {14, 24}) check_relative(ring_of(patches, outputs), truth);
  CHECK(statements_of(ring_of(1000, outputs)) == statements_of(ring_of(100, outputs)));
}

TEST_CASE("the Jacobian of a long vector has every entry that its subscripts and branches allow", "[lower][ode]") {
  // Each system is so stiff that a missing entry would take millions of steps.
  for (const char* pull :
       {"[x[n - 1 - i] for i in range(n)]", "mean(x)", "[x[(7*i) % n] if t < 2 else 0 for i in range(n)]",
        "[mirrored(i) for i in range(n)]", "sort(x)", "zeros(n) + x[argmax(x)]"}) {
    const std::string yaml = std::string(R"(
parameters: {n: 18}
functions:
  mirrored(i): |
    if x[i] > 0: return x[n - 1 - i]
    return 0
state: {x: 1 + zeros(n)}
time: {end: 1}
outputs: {x: "x[3]"}
sde: {dx: "(1e7*()") + pull + " - x) - x)*dt\"}\n" +
                             kByOde;
    CAPTURE(pull);
    const ir::Program program = lower(read_model_text(yaml)).program;
    const ir::PathResult path = ir::Evaluator(program).run_path(0, 0);
    REQUIRE(!path.failure);
    check_near(path.columns, {std::exp(-1)}, 1e-7);
    CHECK(path.steps < 400);
  }
}

TEST_CASE("the solver passes over no pulse, and copes with jumps and roots", "[lower][ode]") {
  const auto integral_of = [](const std::string& rate) {
    return "state: {x: 0, age: 0}\nsde: {dage: dt, dx: '(" + rate + ")*dt'}\ntime: {end: 100}\noutputs: {x: x}\n" +
           kByOde;
  };
  for (const std::string time : {"t", "age"}) {
    check_relative(integral_of("70 < " + time + " < 70.001"), {0.001});
    check_relative(integral_of("exp(-((" + time + " - 61)/0.01)^2)"), {0.01 / std::numbers::inv_sqrtpi});
    check_relative(integral_of(time + " % 10 < 0.01"), {0.1});
  }
  check_relative(integral_of("t^-0.5"), {20});
  // The path is a parabola, on which one step would do. It passes 50 at t = 10, and 51 at sqrt(102).
  check_relative(
      "state: {x: 0, v: 0, y: 0}\nsde: {dx: v*dt, dv: dt, dy: (50 < x < 51)*dt}\ntime: {end: 40}\n"
      "outputs: {y: y}\n" +
          kByOde,
      {std::sqrt(102.0) - 10});
  check_relative("state: {x: 1, y: 0}\nsde: {dx: -x*dt, dy: (x < 0.5)*dt}\ntime: {end: 2}\noutputs: {y: y}\n" + kByOde,
                 {2 - std::log(2)});
  check_near(columns_of("state: {x: 1}\nsde: {dx: -sqrt(x)*dt}\ntime: {end: 3}\noutputs: {x: {value: x, at: [1, 3]}}"),
             {0.25, 0}, 1e-8);
  // sqrt(y) = u gives t = -2 (u + log(1 - u)).
  check_relative("state: {y: 0}\nsde: {dy: (1 - sqrt(y))*dt}\ntime: {end: 2*log(2) - 1}\noutputs: {y: y}", {0.25});
}

TEST_CASE("events are located in time, however briefly they hold", "[lower][ode]") {
  const double fall = std::sqrt(20 / 9.81);
  check_relative(R"(
state: {h: 10, v: 0, bounces: 0, last: 0}
sde: {dh: v*dt, dv: -9.81*dt}
events: [{when: h < 0, do: v = -0.9*v; bounces += 1; last = t}]
time: {end: 5}
outputs: {bounces: bounces, last: last}
)",
                 {2, 2.8 * fall}, 1e-12);
  const auto first_and_count = [](const std::string& condition) {
    return "state: {x: 0, y: 0, first: inf, n: 0}\nsde: {dx: dt, dy: cos(x)*dt}\nevents: [{when: '" + condition +
           "', do: 'first = min(first, t); n += 1'}]\ntime: {end: 20}\noutputs: {first: first, n: n}";
  };
  check_relative(first_and_count("7 < x < 7.000001"), {7, 1});
  check_relative(first_and_count("y > 0.9999"), {std::asin(0.9999), 3}, 1e-5);
  check_relative(first_and_count("sin(t) > 0.5"), {std::asin(0.5), 4});
  check_relative(first_and_count("t + x >= 3"), {1.5, 1});
  check_relative(decay_of("1", "events: [{when: X < 0.01, do: stop}]\noutputs: {t: t, mean: path_mean(X)}"),
                 {std::log(100), 0.99 / std::log(100)});
}

TEST_CASE("path functions follow the solver's curve", "[lower][ode]") {
  const std::string wave = "state: {x: 0, v: 1}\nsde: {dx: v*dt, dv: -x*dt}\ntime: {end: 3}\noutputs:\n  y: ";
  const auto check = [&](const std::string& output, double truth, double tolerance = 3e-7) {
    check_relative(wave + output, {truth}, tolerance);
  };
  check("path_max(x)", 1);
  check("first_time(x > 0.5, 0)", std::asin(0.5));
  check("ever(x > 0.99999) + crossed_above(x, 0.99999) + ever(x > 1.00001)", 2);
  check("path_mean(x^2)", 0.5 - std::sin(6) / 12);
  check("integral(x > 0.5)", 2 * std::numbers::pi / 3);
  // This one takes trapezoids over 256 pieces, whose error the levels measure.
  check("integral(path_max(x))", 4 - std::numbers::pi / 2, 3e-5);
  check_relative(decay_of("1", "step: X += 1\ntime: {end: 2, steps: 2, watch: dates}\noutputs: {a: X, b: path_min(X)}"),
                 {1 + std::exp(-1) + std::exp(-2), 1});
}

TEST_CASE("a path that the solver cannot follow fails, with the time and the state", "[lower][ode]") {
  const std::string rest = "time: {end: 2}\noutputs: {x: x}\n" + kByOde;
  check_fault("state: {y: 1, x: 1}\nsde: {dy: -y*dt, dx: x^2*dt}\n" + rest, "tolerance for 'x': even the shortest");
  check_fault("state: {y: 1, x: 1}\nsde: {dy: -y*dt, dx: x^2*dt}\n" + rest, "t = 1.0000");
  check_fault("state: {x: 1, y: 1}\nsde: {dx: y^2*dt, dy: x^2*dt}\n" + rest, "even the shortest step fails");
  check_fault("state: {y: 1, x: 1}\nsde: {dy: -dt, dx: sqrt(y)*dt}\n" + rest, "cannot meet its tolerance");
  check_fault("state: {x: 1}\nsde: {dx: -sign(x)*dt}\n" + rest, "switches back and forth");
  const std::string ball = "state: {x: 0.1, v: 0}\nsde: {dx: v*dt, dv: -10*dt}\n" + rest;
  check_fault(ball + "events: [{when: x < 0, do: v *= -0.01}]", "ever closer together");
  check_fault(ball + "events: [{when: x < 0, do: v *= -0.8}]", "ever closer together");
}

TEST_CASE("what the solver cannot take is refused by name", "[lower][ode]") {
  const std::string rest = "time: {end: 2}\noutputs: {x: x}\n";
  check_fault("state: {x: 1}\nsde: {dx: dW}\n" + rest + kByOde, "no noise");
  check_fault("state: {x: 1}\nreactions: {r: {equation: x -> 0, after: 1}}\n" + rest + kByOde, "'after' follows");
  check_fault("state: {x: 1}\nreactions: {r: {equation: 0 -> x, propensity: 1, delay: 1}}\n" + rest + kByOde,
              "'delay'");
  check_fault("state: {x: 1}\nreactions: {r: {equation: 0 -> x, propensity: 1}}\noutputs: {x: x}\n" + kByOde,
              "time: {end");
  check_fault("state: {x: 1}\nsde: {dx: dW}\n" + rest + "run: {tolerance: 1e-3}", "does not use");
  check_fault("state: {x: 1}\nsde: {dx: dt}\n" + rest + "run: {tolerance: 0}", "tolerance lies from");
}

TEST_CASE("an sde with no noise takes the solver, unless it may slide along a boundary", "[lower][ode]") {
  const auto takes = [](const std::string& drift, const std::string& rest = "") {
    return uses_solver(read_model_text("state: {x: 1}\ntime: {end: 1, steps: 4}\noutputs: {x: x}\nsde: {dx: '" + drift +
                                       "'}\n" + rest));
  };
  CHECK(takes("(pos(x) + (t > 1))*dt"));
  CHECK(takes("-dt", "events: [{when: x < 0, do: x = 1}]"));
  CHECK(!takes("-dt", "events: [{when: x < 0, do: x = 0}]"));
  CHECK(!takes("(1 - 2*(x > 0))*dt"));
  CHECK(!takes("f(x)*dt", "functions: {f(u): sign(u)}"));
  CHECK(!takes("dt + dW"));
  CHECK(!takes("dt", "run: {method: euler}"));
}

TEST_CASE("the solver's own error is in the error bar", "[lower][ode]") {
  for (const std::string tolerance : {"1e-3", "1e-8"}) {
    const Result result = run(read_model_text("state: {x: 0, v: 1}\nsde: {dx: v*dt, dv: -x*dt}\ntime: {end: 50}\n"
                                              "outputs: {x: x}\nrun: {tolerance: " +
                                              tolerance + "}"),
                              {.backend = "cpu"});
    const Estimate& estimate = result.outputs.at(0).estimates.at(0);
    CHECK(estimate.count == 2);
    CHECK(estimate.ci[0] < std::sin(50.0));
    CHECK(estimate.ci[1] > std::sin(50.0));
    CHECK(estimate.standard_error < 100 * std::stod(tolerance));
  }
}

TEST_CASE("the sensitivities of equal paths are as exact as the solver allows", "[lower][ode][slow]") {
  const Result result = run(read_model_text(R"(
parameters: {w: 20}
state: {x: 0, v: 1, a: 0.3, b: 0.7}
sde: {dx: w*v*dt, dv: -w*x*dt, da: -w*a*dt, db: w*a*dt}
time: {end: 5}
outputs: {x: x, total: a + b}
sensitivities: [w]
)"),
                            {.backend = "cpu"});
  for (std::size_t i = 0; const double truth : {5 * std::cos(100.0), 0.0}) {
    const Estimate& slope = result.outputs.at(i++).details.at(0).sensitivities.at(0).estimate;
    CHECK(std::abs(slope.mean - truth) < 1e-5);
    CHECK(slope.ci[0] <= truth + 1e-12);
    CHECK(slope.ci[1] >= truth - 1e-12);
  }
}

TEST_CASE("a parameter at 0 gets a step that suits the model, from one side if need be", "[lower][ode]") {
  const Result result = run(read_model_text("parameters: {k: 0}\nstate: {x: 1}\nsde: {dx: -1e9*k*x^2*dt}\n"
                                            "time: {end: 1}\noutputs: {x: x}\nsensitivities: [k]"),
                            {.backend = "cpu"});
  CHECK(std::abs(result.outputs.at(0).details.at(0).sensitivities.at(0).estimate.mean / -1e9 - 1) < 1e-4);
}

TEST_CASE("no plan tightens the solver's tolerance down to rounding, however wide the gaps", "[lower][ode]") {
  const Model model = read_model_text(decay_of("1", "time: {end: 1}\noutputs: {X: X}"));
  const LoweredModel plain = lower(model);
  PilotResults known;
  auto answer = plan_steps({model, plain, 2}, known);
  for (; std::holds_alternative<PilotRequest>(answer); answer = plan_steps({model, plain, 2}, known)) {
    const PilotRequest request = std::get<PilotRequest>(answer);
    LevelGaps& level = known[request];
    level.paths = request.paths;
    level.steps_per_path = 100;
    level.gaps = {Gap{.change = 1, .error = 0, .value = 1}};
  }
  CHECK(known.size() == 3);
  CHECK(!std::get<StepPlan>(answer).is_settled);
}

TEST_CASE("change() gives a value less its value one period before, under any dynamics", "[lower][change]") {
  const std::string series = "outputs: {c: {value: 'change(x, 2)', at: [3, 1, 4, 0]}, last: 'change([x, 2*x], 1)'}\n";
  for (const char* dynamics :
       {"sde: {dx: 2*t*dt}\ntime: {end: 4}", "sde: {dx: 2*t*dt, dz: dW}\ntime: {end: 4}",
        "step: x += 2*t + 1\ntime: {steps: 4}",
        "reactions: {r: {equation: 0 -> z, mass_action: 1}}\nevents: [{every: 1, do: x = t^2}]\ntime: {end: 4}"}) {
    check_near(columns_of("state: {x: 0, z: 0}\n" + series + dynamics), {8, 1, 12, 0, 7, 14}, 1e-7);
  }
  const std::string stops = "state: {x: 0}\nstep: |\n  x += 1\n  if x == 3: stop\ntime: {steps: 9}\n";
  check_near(columns_of(stops + "outputs: {c: {value: 'change(x, 2)', at: [3, 4, 5, 9]}}"), {2, 1, 0, 0});
  check_fault(stops + "outputs: {c: 'change(x, 2)'}", "times that are known");
  check_fault(stops + "outputs: {c: {value: 'path_max(change(x, 2))', at: [3]}}", "outside any other");
  check_fault(stops + "outputs: {c: {value: 'change(x, 0)', at: [3]}}", "above 0");
}

}  // namespace mcsim::testing
