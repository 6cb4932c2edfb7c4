#include <fmt/core.h>

#include "tests/models/lower/support.hpp"

namespace mcsim::testing {

TEST_CASE("a delay takes the reactants at once, and brings the products later", "[lower][reactions]") {
  // The reaction begins within 1e-7 of the start, and again as soon as its reactant is back.
  CHECK(columns_of(R"yaml(
state: {A: 1, B: 0}
reactions:
  work: {equation: A -> A + B, propensity: 1e9*A*(B < 2), delay: 1 + B}
outputs:
  series: {value: "100*A + 10*B + firings(work)", at: [0.5, 1.5, 2.5]}
  end: "[A, B, round(t)]")yaml") == Values{1, 12, 12, 1, 2, 3});
}

TEST_CASE("individuals come with the start, with a net rise and with an event", "[lower][reactions]") {
  CHECK(columns_of(R"(
state: {A: 2, B: 0, C: 0, Never: 0}
reactions:
  slow: {equation: A -> Never, after: 0.2}
  first: {equation: A -> 2 B, after: 0.1}
  second: {equation: B -> C, after: 0.2}
events: [{at: 1, do: A += 5}]
outputs:
  C: {value: C, at: [0.29, 0.3, 1.29]}
  end: "[C, Never, round(10*t)]")") == Values{0, 4, 4, 14, 0, 13});
  CHECK(value_of("X", "state: {X: 1}\nreactions: {split: {equation: X -> 2 X, after: 1}}\ntime: {end: 10}") ==
        Values{1024});
}

TEST_CASE("a wait may be 0 or infinite", "[lower][reactions]") {
  CHECK(columns_of(R"(
state: {A: 3, B: 0, Seen: 9}
reactions:
  go: {equation: A -> B, after: 0}
  stay: {equation: B -> 0, after: inf}
events: [{when: B == 3, do: Seen = t}, {at: 2, do: A = 4}]
outputs: {end: "[A, B, Seen, t]"})") == Values{0, 7, 0, 2});
}

TEST_CASE("many individuals leave in the order of their times", "[lower][reactions]") {
  // Patch k is left at a time that scrambles the order of k.
  CHECK(columns_of(R"(
state: {X: 3 + zeros(500), Gone: 0}
reactions:
  leave: {for: k in range(500), equation: "X[k] -> Gone", after: 1 + k*137 % 500}
events: [{at: 0.5, do: X = X - 1}]
outputs: {worst: path_max(abs(Gone - 2*floor(t))), end: t})") == Values{0, 500});
}

TEST_CASE("another reaction or an event takes individuals at random", "[lower][reactions][stat]") {
  // An individual that lives for 1 and dies at the rate 1 gets through with the chance 1/e, whatever its neighbours do.
  const int patches = GENERATE(1, 150);
  CAPTURE(patches);
  const Estimate through = estimate_of(fmt::format(R"yaml(
state: {{X: zeros({0}), Through: 0}}
reactions:
  come: {{for: k in range({0}), equation: "0 -> X[k]", mass_action: "20*(k < 2)/min({0}, 2)"}}
  pass: {{for: k in range({0}), equation: "X[k] -> Through", after: 1}}
  die: {{for: k in range({0}), equation: "X[k] -> 0", mass_action: 1}}
time: {{end: 3}}
outputs: {{y: Through}})yaml",
                                                   patches),
                                       2000);
  CHECK(is_consistent(through, 40 * std::exp(-1.0)));
  CHECK_FALSE(is_consistent(through, 42 * std::exp(-1.0)));

  // Of 10 old and 30 young, an event keeps 20. The old among those are hypergeometric.
  const Estimate old = estimate_of(R"(
state: {X: 10, Old: 0}
reactions: {age: {equation: X -> Old, after: 3}}
events: [{at: 1, do: X += 30}, {at: 2, do: X = 20}]
time: {end: 3.5}
outputs: {y: (Old - 5)^2})",
                                   2000);
  CHECK(is_consistent(old, 20 * 0.25 * 0.75 * 20 / 39));
  CHECK_FALSE(is_consistent(old, 20 * 0.25 * 0.75));
}

TEST_CASE("of two random waits the earlier wins", "[lower][reactions][stat]") {
  const Estimate first = estimate_of(R"yaml(
state: {X: 50, A: 0}
reactions:
  a: {equation: X -> A, after: "uniform(0, 1)"}
  b: {equation: X -> 0, after: "uniform(0, 2)"}
outputs: {y: A})yaml",
                                     1000);
  CHECK(is_consistent(first, 37.5));
  CHECK_FALSE(is_consistent(first, 50 / 1.5));
}

TEST_CASE("faults in delays are named", "[lower][reactions]") {
  const auto with = [](const std::string& reaction, const std::string& run = "") {
    return "state: {X: 5, Y: 0}\noutputs: {y: Y}\nreactions:\n  r: {" + reaction + "}\nrun: {" + run + "}";
  };
  CHECK(fault_of(with("equation: X -> Y, after: 1", "max_pending: 5")) == "no fault");
  check_fault(with("equation: X -> Y, after: 1", "max_pending: 4"), "raise run.max_pending");
  check_fault(with("equation: X -> Y, mass_action: 1, delay: 1e9", "max_pending: 4"), "raise run.max_pending");
  check_fault(with("equation: X -> Y, after: -1"), "the wait of 'r' is negative");
  check_fault(with("equation: X -> Y, mass_action: 1, delay: sqrt(-X)"), "not a number");
  check_fault(with("equation: X -> X + Y, after: 0", "max_steps: 1000"), "max_steps");
  check_fault(with("equation: 2 X -> Y, after: 1"), "exactly one reactant");
  check_fault(with("equation: X -> Y, after: 1, delay: 1"), "in place of one");
  check_fault(with("equation: X -> Y, after: 1", "method: tau_leap"), "needs method: ssa");
  check_fault(with("equation: X -> Y, after: 1") + "\ndecisions: {d: {at: 1, do: stop, maximize: y}}",
              "what is pending");
}

}  // namespace mcsim::testing
