#include <fmt/core.h>

#include <numbers>

#include "tests/models/lower/support.hpp"

namespace mcsim::testing {
namespace {

/// A molecule hops along a chain at rate 1, by mass action and by a propensity in turn.
std::string chain_of(int links, const std::string& first_law = "mass_action: 1") {
  std::string state = "state: {X0: 1";
  std::string reactions = "reactions:\n";
  for (int i = 0; i < links; ++i) {
    state += fmt::format(", X{}: 0", i + 1);
    const std::string law = i == 0       ? first_law
                            : i % 2 == 0 ? "mass_action: 1"
                                         : fmt::format("propensity: 2*X{0}/(1 + X{0})", i);
    reactions += fmt::format("  hop{0}: {{equation: X{0} -> X{1}, {2}}}\n", i, i + 1, law);
  }
  return state + "}\n" + reactions;
}

}  // namespace

// Births at the rate f(t) are Poisson, with the integral of f for their mean.
TEST_CASE("ssa is exact for propensities that depend on t", "[lower][reactions][stat]") {
  const auto [law, mean] =
      GENERATE(table<std::string, double>({{"2*t", 9},
                                           {"3*(1 + sin(pi*t))", 9 + 6 / std::numbers::pi},
                                           {"5000 if 1.7 < t < 1.701 else 0", 5},
                                           {"0.5/sqrt(t)", std::sqrt(3.0)},
                                           {"4*exp(-((t - 2)/0.01)^2)/0.01", 4 * std::sqrt(std::numbers::pi)},
                                           {"ramp(t % 1)", 7.5},
                                           {"stairs(t)", 12},
                                           {"4*exp(lgamma(t + 1) - lgamma(t + 2))", 4 * std::log(4.0)},
                                           {"shift(t)", 11}}));
  CAPTURE(law);
  const Estimate births = estimate_of(R"(
tables:
  ramp: {x: [0, 0.25, 0.5], y: [0, 10, 0]}
  stairs: {x: [0, 1, 1.5], y: [0, 24, 0], interpolate: previous}
functions:
  shift(s): |
    rate = 1
    if s > 2: return 9
    if s < 0: rate = 100
    return rate
state: {X: 0}
time: {end: 3}
outputs: {y: X}
reactions:
  birth:
    equation: 0 -> X
    propensity: )" + law,
                                      20000);
  CHECK(is_consistent(births, mean));
  CHECK_FALSE(is_consistent(births, mean * 1.06));
}

TEST_CASE("small and large networks have one law under each method", "[lower][reactions][stat]") {
  const int links = GENERATE(10, 100, 210);
  const std::string rest = "time: {end: 3, dt: 0.01}\noutputs: {y: X2}\n";
  CAPTURE(links);
  for (const char* method : {"ssa", "tau_leap"}) {
    const Estimate there = estimate_of(chain_of(links) + rest + "run: {method: " + method + "}", 20000);
    CHECK(is_consistent(there, 4.5 * std::exp(-3.0)));
    CHECK_FALSE(is_consistent(there, 3 * std::exp(-3.0)));
  }
  const Estimate late = estimate_of(chain_of(links, "propensity: X0*(t > 1)") + rest, 20000);
  CHECK(is_consistent(late, 2 * std::exp(-2.0)));
  const Estimate restarted = estimate_of(chain_of(links) + "events: [{at: [1], do: X0 += 1}]\n" + rest, 20000);
  CHECK(is_consistent(restarted, 4.5 * std::exp(-3.0) + 2 * std::exp(-2.0)));
}

TEST_CASE("the largest networks have that law too", "[lower][reactions][stat]") {
  const std::string rest = "events: [{at: [1], do: X0 += 1}]\ntime: {end: 3}\noutputs: {y: X2}\n";
  const Estimate there = estimate_of(chain_of(2001, "propensity: X0*(t > 1)") + rest, 5000);
  CHECK(is_consistent(there, 4 * std::exp(-2.0)));
  CHECK_FALSE(is_consistent(there, 3 * std::exp(-2.0)));
}

TEST_CASE("the code of the largest networks does not grow with them", "[lower][reactions]") {
  const auto statements = [](int links) {
    const ir::Program program =
        ir::optimise(lower(read_model_text(chain_of(links) + "time: {end: 1}\noutputs: {y: X1}")).program);
    int count = 0;
    ir::for_each_path_statement(program, [&](const ir::Statement&) { ++count; });
    return count;
  };
  CHECK(statements(8000) < statements(2001) * 3 / 2);  // The tree is a level deeper.
}

// Immigration and death from 0 is Poisson, with the mean 1000 (1 - exp(-t)).
TEST_CASE("the approximate methods keep the mean and the variance", "[lower][reactions][stat]") {
  for (const char* method : {"tau_leap", "langevin"}) {
    const Result result = run(read_model_text(fmt::format(R"(
state: {{X: 0}}
reactions:
  in: {{equation: 0 -> X, mass_action: 1000}}
  out: {{equation: X -> 0, mass_action: 1}}
time: {{end: 8, dt: 0.02}}
outputs: {{y: X, spread: (X - 1000)^2}}
run: {{method: {}}}
)",
                                                          method)),
                              {.paths = 4000, .backend = "cpu"});
    CAPTURE(method);
    CHECK(is_consistent(result.outputs[0].estimates[0], 1000 * -std::expm1(-8.0)));
    CHECK(is_consistent(result.outputs[1].estimates[0], 1000));
    CHECK(result.execution.steps / 4000 < 1500);  // against 15,000 firings
  }
}

TEST_CASE("a leap is short beside every count's change, and beside that of t", "[lower][reactions][stat]") {
  const auto births = [](const char* law, const char* rest) {
    return estimate_of(fmt::format("state: {{X: 0}}\nreactions:\n  in:\n    equation: 0 -> X\n    propensity: {}\n"
                                   "time: {{end: 1, dt: 1}}\nrun: {{method: tau_leap}}\n{}",
                                   law, rest),
                       1000);
  };
  CHECK(is_consistent(births("1000*(0.51 < t < 0.59)", "outputs: {y: X}"), 80));
  CHECK(is_consistent(births("1e4", "events: [{when: X >= 100, do: stop}]\noutputs: {y: t}"), 0.01));
  CHECK(std::abs(births("1e9", "outputs: {y: integral(X)}").mean / 5e8 - 1) < 0.03);
}

TEST_CASE("time passes exactly between reactions", "[lower][reactions]") {
  const std::string idle = R"(
state: {X: 0, level: 1, next: 0.5, n: 0}
reactions: {never: {equation: X -> 0, mass_action: 1}}
events:
  - {when: t >= 1.25 and X == 0, do: level = 3}
  - {when: t >= next, do: next += 1; n += 1}
time: {end: 4}
)";
  check_near(value_of("[integral(level), path_mean(level), first_time(level > 1, -1), n, t, step_index]", idle),
             {9.5, 2.375, 1.25, 4, 4, 0});
  check_near(value_of("[first_time(t >= 0.7, -1), first_time(t > 0.8, -1), ever(2.1 < t < 2.2)]", idle), {0.7, 0.8, 1});
  check_near(value_of("integral(level*exp(-t))", idle), {1 + 2 * std::exp(-1.25) - 3 * std::exp(-4.0)});
}

TEST_CASE("each comparison of t fires its event on time, though no reaction comes", "[lower][reactions]") {
  const auto fired = [](const std::string& event) {
    return value_of("[n, sum_of_times]",
                    "state: {X: 0, n: 0, due: 0.5, sum_of_times: 0}\ntime: {end: 2}\n"
                    "reactions: {never: {equation: X -> 0, mass_action: 1}}\nevents: [{when: " +
                        event + "n += 1; sum_of_times += t}]");
  };
  check_near(fired("t == 0.3, do: "), {1, 0.3});
  check_near(fired("t == 0.3 or t == 0.7, do: "), {2, 1});
  check_near(fired("t > 0.3, do: "), {1, 0.3});
  check_near(fired("0.3 < t < 0.4 or 1 <= t <= 1.1, do: "), {2, 1.3});
  check_near(fired("t == due, do: due += 0.6; "), {3, 3.3});
  check_near(fired("t > due, do: due += 0.6; "), {3, 3.3});
}

TEST_CASE("a path with no end runs until nothing can fire", "[lower][reactions][stat]") {
  const std::string decay = "state: {X: 3}\nreactions: {decay: {equation: X -> 0, mass_action: 1}}\n";
  CHECK(is_consistent(estimate_of(decay + "outputs: {y: t, late: {value: X, at: [1, 50]}}", 20000), 11.0 / 6));
  CHECK(is_consistent(estimate_of(decay + "events: [{at: [100], do: X = 1}]\noutputs: {y: t}", 20000), 101));
  CHECK(value_of("[X, step_index]", decay) == Values{0, 3});
  CHECK(value_of("X", "state: {X: 3}\nreactions: {decay: {equation: X -> 0, propensity: X*(2 + sin(t))}}") ==
        Values{0});
  CHECK(value_of("X", "state: {X: 3}\nreactions: {decay: {equation: X -> 0, mass_action: 0.01*exp(t)}}") == Values{0});
  CHECK(
      columns_of(
          "state: {X: 0, w: 0}\nreactions: {r: {equation: X -> 0, mass_action: 1}}\nevents: [{every: 0.1, do: w += 1}, "
          "{when: t >= 1, do: stop}]\noutputs: {y: {value: w, at: [0.3, 0.6, 0.7]}}") == Values{3, 6, 7});
  check_fault(decay + "events: [{every: 1, do: X = 1}]\noutputs: {y: X}", "would never end");
  CHECK(value_of("t", decay + "events: [{every: 2.5, do: 'if t > 7: stop'}]") == Values{7.5});
}

TEST_CASE("faults in reactions are named", "[lower][reactions]") {
  const auto network = [](const std::string& law, const std::string& more = "", const char* start = "3") {
    return fmt::format(
        "state: {{X: {}}}\nreactions:\n  r: {{equation: X -> 0, {}}}\ntime: {{end: 99}}\noutputs: {{y: X}}\n{}", start,
        law, more);
  };
  check_fault(network("mass_action: 1", "", "2.5"), "must start as a whole number");
  check_fault(network("mass_action: -1"), "the propensity of 'r' is negative");
  check_fault(network("propensity: X - 2.5"), "the propensity of 'r' is negative");
  check_fault(network("propensity: 5"), "3:3: reaction 'r' took X below zero");
  check_fault(network("propensity: 5", "run: {method: tau_leap}"), "took X below zero");
  check_fault(network("propensity: uniform()"), "cannot stand in a propensity");
  check_fault(network("mass_action: 1", "events: [{when: t % 2 == 0, do: X = 1}]"), "without being seen to equal it");
  check_fault(network("mass_action: 1", "events: [{at: [1], do: X = 0.5}]"), "whole number");
  check_fault(network("mass_action: 1", "run: {method: langevin, refine: false}"), "give time a dt");
  check_fault(network("mass_action: 1", "run: {method: milstein}"), "with an sde");
  check_fault(
      "state: {A: 1000}\nreactions: {r: {equation: A -> 0, mass_action: 15}}\ntime: {end: 2, dt: 0.1}\noutputs: {y: "
      "A}\nrun: {method: langevin, refine: false}",
      "dt is too long");
  check_fault(chain_of(100, "propensity: 5") + "time: {end: 99}\noutputs: {y: X1}",
              "reaction 'hop0' took X0 below zero");
}

}  // namespace mcsim::testing
