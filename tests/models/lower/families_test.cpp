#include <fmt/core.h>

#include <numbers>

#include "tests/models/lower/support.hpp"

namespace mcsim::testing {
namespace {

/// One individual hops up a row of n patches, each time at the rate that the law gives.
std::string hops(int patches, const std::string& law, const std::string& rest = "") {
  return fmt::format(R"(
parameters: {{n: {}}}
state: {{X: "[k == 0 for k in range(n)]"}}
reactions:
  hop: {{for: k in range(n - 1), equation: "X[k] -> X[k + 1]", {}}}
time: {{end: 2, dt: 0.05}}
outputs: {{y: "X[2]"}}
{})",
                     patches, law, rest);
}

std::size_t optimised_size(const std::string& yaml) {
  return ir::count_path_statements(ir::optimise(lower(read_model_text(yaml)).program));
}

}  // namespace

TEST_CASE("a family has the members that its loops and its condition give", "[lower][reactions]") {
  // Each member fires once, and leaves a mark of its own.
  const auto marks = [](const std::string& loops, const std::string& cell, const std::string& count) {
    return columns_of(fmt::format(R"yaml(
parameters: {{pairs: [[0, 2], [3, 1]], w: [2, 0, 5]}}
state: {{Token: "1 + zeros(4, 4)", Mark: zeros(4)}}
reactions:
  mark: {{{0}, equation: "Token[{1}] -> {2}", mass_action: 1}}
outputs: {{marks: Mark, fired: firings(mark)}})yaml",
                                  loops, cell, count));
  };
  CHECK(marks("for: [i in range(4), j in range(i)], if: i + j != 3", "i, j", "(j + 1) Mark[i]") ==
        Values{0, 1, 1, 5, 1, 1, 1, 1});
  CHECK(marks("for: e in pairs", "e[0], e[1]", "Mark[e[0]] + 2 Mark[e[1]]") == Values{1, 2, 2, 1, 1, 1});
  CHECK(marks("for: i in range(3)", "i, i", "(w[i]) Mark[i] + Mark[0]") == Values{5, 0, 5, 0, 1, 1, 1});
}

TEST_CASE("two terms that name one element count as a pair", "[lower][reactions][stat]") {
  // Three molecules make three pairs, and the rest of the family only makes the network larger.
  const int size = GENERATE(1, 20);
  const Estimate none = estimate_of(fmt::format(R"(
state: {{A: "[3*(k == 0) for k in range({0})]"}}
reactions:
  pair: {{for: [i in range({0}), j in range({0})], equation: "A[i] + A[j] -> 0", mass_action: 0.25}}
time: {{end: 1}}
outputs: {{y: "A[0] == 3"}})",
                                                size),
                                    4000);
  CHECK(is_consistent(none, std::exp(-0.75)));
  CHECK_FALSE(is_consistent(none, std::exp(-1.5)));
}

// Each law adds up to 2 over the path, so the number of hops is Poisson. A law that was not refreshed would stay 0.
TEST_CASE("a family has one law at every size, however it reads its counts", "[lower][reactions][stat][slow]") {
  const int patches = GENERATE(6, 100, 400);
  const std::string law = GENERATE(
      "mass_action: 1", "mass_action: sum(X)", "mass_action: t", "propensity: 'X[k]*(1 + sin(2*pi*t))'",
      "propensity: 'X[k]*(1 - (X[k - 1] if k > 0 else 0))'", "propensity: 'sum(X[j] for j in range(k, k + 1))'",
      "propensity: 'pace[k]'", "propensity: 'X[k]*(200 if 1 < t < 1.01 else 0)'", "propensity: 'X[k]/sqrt(2*t)'");
  CAPTURE(patches, law);
  const Estimate there = estimate_of(hops(patches, law, "let: {pace: t*X}"), 1000);
  CHECK(is_consistent(there, 2 * std::exp(-2.0)));
  CHECK_FALSE(is_consistent(there, 0.1));
}

TEST_CASE("ceilings follow counts that change within a window", "[lower][reactions][stat]") {
  // Nothing can fire until the event, so the first window is the whole path, and the pulse has no useful bound there.
  const Estimate births = estimate_of(R"yaml(
state: {On: zeros(400), X: 0}
reactions:
  never: {equation: "On[0] -> 0", mass_action: 1}
  birth: {for: k in range(400), equation: 0 -> X, propensity: "On[k]*1e4*exp(-((t - 1.5)/1e-3)^2)"}
events: [{at: 1, do: "On[7] = 1"}]
time: {end: 2}
outputs: {y: X})yaml",
                                      64);
  CHECK(is_consistent(births, 10 * std::sqrt(std::numbers::pi)));
  CHECK_FALSE(is_consistent(births, 12));
}

TEST_CASE("families leap", "[lower][reactions][stat][slow]") {
  const int size = GENERATE(3, 70);
  const std::string method = GENERATE("tau_leap", "langevin, refine: false");
  CAPTURE(size, method);
  const std::string yaml = fmt::format(R"(
state: {{X: zeros({0})}}
reactions:
  birth: {{for: k in range({0}), equation: "0 -> X[k]", propensity: "(k == 2)*5000 + 0.1"}}
time: {{end: 1, dt: 0.1}}
outputs: {{many: "X[2]", few: "firings(birth)[0]"}}
run: {{method: {1}}})",
                                       size, method);
  const Result result = run(read_model_text(yaml), {.paths = 512, .backend = "cpu"});
  CHECK(is_consistent(result.outputs.at(0).estimates.at(0), 5000.1));
  CHECK(is_consistent(result.outputs.at(1).estimates.at(0), 0.1));
}

TEST_CASE("the code of a large family does not grow with it", "[lower][reactions]") {
  const std::string law = GENERATE("mass_action: 1 + k", "propensity: 'X[k]*X[(k + 2) % n]'", "mass_action: t",
                                   "mass_action: t*sum(X)", "after: 1 + k");
  CAPTURE(law);
  CHECK(optimised_size(hops(2000, law)) < 1.1 * optimised_size(hops(1000, law)));
  CHECK(optimised_size(hops(2000, law)) < 2000);
}

TEST_CASE("counting firings moves no draw", "[lower][reactions]") {
  const std::string network = R"(
state: {S: 20, I: 3, R: 0}
reactions:
  infect: {equation: S + I -> 2 I, mass_action: 0.1}
  wane: {equation: R -> S, mass_action: 0.2}
  recover: {equation: I -> R, mass_action: 1}
time: {end: 3}
outputs:
  counts: "[S, I, R]"
)";
  Values counted = columns_of(network + "  ill: 3 + firings(infect) - firings(recover)");
  CHECK(counted.at(3) == counted.at(1));
  counted.pop_back();
  CHECK(counted == columns_of(network));
}

TEST_CASE("laws and events read firings, unless the model has a function of that name", "[lower][reactions]") {
  CHECK(value_of("[X, Y]", R"(
state: {X: 0, Y: 0}
reactions:
  make: {equation: 0 -> X, propensity: firings(make) < 7}
events: [{when: firings(make) == 4, do: Y = X}])") == Values{7, 4});
  CHECK(value_of("firings(2)", "functions:\n  firings(x): 3*x") == Values{6});
}

TEST_CASE("faults in families are named", "[lower][reactions]") {
  const auto with = [](const std::string& reaction, const std::string& rest = "") {
    return "state: {X: 1 + zeros(3), Y: 1}\ntime: {end: 99}\noutputs: {y: Y}\nreactions:\n  r: {" + reaction + "}\n" +
           rest;
  };
  const std::string each = "for: a in range(3), equation: 'X[a] -> 0', ";
  check_fault(with("for: a in range(3), equation: 'X[a] -> X[a + 1]', mass_action: 1"),
              "'r[a=2]', this index of X is 3");
  check_fault(with(each + "propensity: 'X[a - 1]'"), "'r[a=0]', this index of X is -1");
  check_fault(with(each + "mass_action: 1 - a"), "'r[a=2]' is negative");
  check_fault(with(each + "propensity: a == 1"), "'r[a=1]' took X[1] below zero");
  check_fault(with(each + "mass_action: b"), "unknown name 'b'");
  check_fault(with(each + "mass_action: 1, if: a > 5"), "every family is empty");
  check_fault(with(each + "mass_action: 1", "events: [{at: 1, do: X = X + 0.5}]"), "must be a whole number");
  check_fault(with(each + "mass_action: 1", "let: {z: firings(s)}"), "there is no reaction 's'");
  check_fault(with("equation: X -> 0, mass_action: 1"), "is a vector of 3, so it takes one index");
  check_fault(with("equation: 'Y[0] -> 0', mass_action: 1"), "takes no index");
  check_fault(with("equation: 'X[Y] -> 0', mass_action: 1"), "parameters alone");
  check_fault(with("equation: 0.5 Y -> 0, propensity: Y"), "coefficient of Y is 0.5");
  check_fault(with("for: a in range(1e6), equation: Y -> 0, mass_action: 1"), "the limit is 100000");
}

}  // namespace mcsim::testing
