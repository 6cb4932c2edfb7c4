#include "tests/models/lower/support.hpp"

namespace mcsim::testing {
namespace {

void check_means(const std::string& yaml, std::uint64_t paths, const Values& truths) {
  const auto result = run(read_model_text(yaml), {.paths = paths, .backend = "cpu"});
  REQUIRE(result.outputs.size() == truths.size());
  for (std::size_t i = 0; i < truths.size(); ++i) {
    const Estimate& estimate = result.outputs[i].estimates.at(0);
    CAPTURE(yaml, i, estimate.mean, estimate.standard_error, truths[i]);
    CHECK(is_consistent(estimate, truths[i]));
  }
}

}  // namespace

TEST_CASE("reactions and an sde read each other", "[lower][reactions][stat]") {
  // The means obey a linear system with these eigenvalues.
  const double a = (std::sqrt(5) - 3) / 2, b = (-std::sqrt(5) - 3) / 2;
  const double v = 10 * (std::exp(2 * a) - std::exp(2 * b)) / (a - b);
  const double n = 10 * ((a + 2) * std::exp(2 * a) - (b + 2) * std::exp(2 * b)) / (a - b);
  for (const char* method : {"ssa", "milstein"}) {
    check_means(std::string(R"(
state: {V: 0, N: 10}
sde: {dV: (N - 2*V)*dt + 0.3*V*dW}
reactions: {make: {equation: 0 -> N, propensity: pos(V)}, lose: {equation: N -> 0, mass_action: 1}}
time: {end: 2}
outputs: {v: V, n: N}
run: {method: )") + method +
                    "}",
                4000, {v, n});
  }
}

// The rate is frozen over each piece, so the count is too high by half the logarithm of its fall, which is 1 here. That
// is 9 standard errors, and a grid whose steps each hold many firings does not show it.
TEST_CASE("the step error of frequent firings is removed", "[lower][reactions][stat]") {
  check_means(R"(
state: {X: 1, N: 0}
sde: {dX: -X*dt}
reactions: {arrive: {equation: 0 -> N, propensity: 200*X}}
time: {end: 2}
outputs: {n: N})",
              16'000, {200 * -std::expm1(-2)});
}

TEST_CASE("families, events, path functions and a step stand beside an sde", "[lower][reactions][stat]") {
  const double left = std::exp(-1);
  check_means(
      R"(
state: {X: 0, A: 3 + zeros(20), B: 'zeros(4, 5)', P: '[2, 1]', N: 0, first: 1, seen: 0}
sde: {dX: dW}
reactions:
  move: {for: i in range(20), equation: 'A[i] -> 2 B[i // 5, i % 5]', mass_action: i/10}
  pair: {for: [i in range(2), j in range(2)], if: i <= j, equation: 'P[i] + P[j] -> 0', mass_action: 1}
  tick: {equation: 0 -> N, propensity: 1}
step: seen += N
events: [{when: N >= 1, do: first = t}]
time: {end: 1, steps: 2}
outputs:
  moved: B[2, 0]
  counted: firings(move)[10]
  like: firings(pair)[0]
  unlike: firings(pair)[1]
  first: first
  area: integral(N)
  ever: ever(N > 0)
  seen: seen)",
      4000,
      {6 * (1 - left), 3 * (1 - left), -std::expm1(-3) / 3, -2 * std::expm1(-3) / 3, 1 - left, 0.5, 1 - left, 1.5});
}

TEST_CASE("delayed reactions stand beside an sde", "[lower][reactions][stat]") {
  // Of the 4 individuals that come at t = 1, each leaves at 1.5 unless it has died.
  const double arrived = 5 * -std::expm1(-1.3);
  check_means(R"(
state: {X: 1, Y: 0, N: 0, E: 0, I: 0}
sde: {dX: -X*dt, dY: I*dt}
reactions:
  make: {equation: 0 -> N, propensity: 5*X, delay: 0.7}
  onset: {equation: E -> I, after: 0.5}
  die: {equation: E -> 0, mass_action: 2}
events: [{at: [1], do: E = 4}]
time: {end: 2}
outputs: {n: N, begun: firings(make), on_time: 'at(I, 1.5)', early: 'at(I, 1.499) + (N > 0)', y: Y})",
              4000, {arrived, 5 * -std::expm1(-2), 4 * std::exp(-1), -std::expm1(-arrived), 2 * std::exp(-1)});
}

TEST_CASE("a large network stands beside an sde", "[lower][reactions][stat]") {
  check_means(R"(
state: {X: 0, A: 1 + zeros(300), due: 0.3, seen: 0}
sde: {dX: dW}
reactions: {lose: {for: i in range(300), equation: 'A[i] -> 0', mass_action: 0.1*(X > -100)}}
events: [{when: t >= due, do: seen = t + 0.0001*X}]
time: {end: 1}
outputs: {left: sum(A), seen: seen})",
              300, {300 * std::exp(-0.1), 0.3});
}

TEST_CASE("each copy of a split path has firings of its own", "[lower][reactions][stat]") {
  double tail = 1, term = std::exp(-3);
  for (int n = 1; n <= 12; ++n) {
    tail -= term;
    term *= 3.0 / n;
  }
  check_means(R"(
state: {X: 0, N: 0}
sde: {dX: dW}
reactions: {arrive: {equation: 0 -> N, mass_action: 1.5}}
time: {end: 2}
outputs: {many: ever(N >= 12)}
rare: many)",
              4000, {tail});
}

TEST_CASE("faults in reactions beside an sde are named", "[lower][reactions]") {
  const auto check = [](const std::string& reaction, const std::string& words, const std::string& more = "") {
    check_fault("state: {X: 1, N: 0}\nsde: {dX: dW}\ntime: {end: 9}\noutputs: {n: N}\nreactions: {r: {" + reaction +
                    "}}\n" + more,
                words);
  };
  check("equation: X -> N, mass_action: 1", "'X' has an equation under sde");
  check("equation: N -> 0, propensity: 9", "took N below zero");
  check("equation: 0 -> N, propensity: -X", "the propensity of 'r' is negative");
  check("equation: 0 -> N, mass_action: 1", "take no leaps", "run: {method: tau_leap}");
}

}  // namespace mcsim::testing
