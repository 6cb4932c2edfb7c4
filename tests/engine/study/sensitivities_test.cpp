// Sensitivities as a run reports them: their keys, their intervals, and those of quantiles and derived values.
#include <cmath>
#include <map>

#include "engine/result/statistics.hpp"
#include "tests/engine/study/support.hpp"

namespace mcsim {
namespace {

/// The key is an output or a statistic, then " by ", and then the sensitivity's own key.
std::map<std::string, SensitivityEstimate> slopes_in(const Result& result) {
  std::map<std::string, SensitivityEstimate> all;
  for (const OutputResult& output : result.outputs) {
    for (const SensitivityEstimate& e : output.details.back().sensitivities) all[output.name + " by " + e.key] = e;
  }
  for (const StatisticView<const Result>& statistic : statistics_of(result)) {
    for (const SensitivityEstimate& e : statistic.sensitivities) all[statistic.label() + " by " + e.key] = e;
  }
  return all;
}

using Truths = std::map<std::string, double>;

/// An interval is stretched to about five standard errors, and must still tell the truth from half of it.
void check_slopes(const Result& result, const Truths& truths) {
  const auto slopes = slopes_in(result);
  for (const auto& [key, truth] : truths) {
    const Estimate& e = slopes.at(key).estimate;
    const double reach = 1.25 * (e.ci[1] - e.ci[0]) + 1e-7;
    CAPTURE(key, truth, e.mean, reach);
    CHECK(std::abs(e.mean - truth) <= reach);
    CHECK(reach < std::max(std::abs(truth) / 2, 1e-4));
  }
}

double bell(double x) { return std::exp(-x * x / 2) / std::sqrt(2 * M_PI); }
double share_below(double x) { return std::erfc(-x / std::sqrt(2)) / 2; }

// s is normal with the sd hypot(a, b), which is 1.25.
constexpr const char* kStatistics = R"(
parameters: {a: 1, b: 0.75, c: 3, p: 0.5}
inputs: {x: normal(), y: normal()}
outputs:
  s: {value: a*x + b*y + c, quantiles: [0.9], tail_means: [0.9], lower_tail_means: [0.1]}
  hit: a*x > 1
  mixed: {value: x + 20*bernoulli(p), quantiles: [0.75]}
derived:
  spread: sd(s)
  ratio: b*mean(s)/mean(hit)
  capital: quantile(s, 0.9) - mean(s)
)";
constexpr double kZ90 = 1.2815515655446004;

Truths truths_of_statistics() {
  const double tail = bell(kZ90) / 0.1, hit = share_below(-1);
  return {{"s, quantile 0.9 by a", 0.8 * kZ90},
          {"s, tail mean 0.9 by a", 0.8 * tail},
          {"s, lower tail mean 0.1 by b", -0.6 * tail},
          {"mixed, quantile 0.75 by p", 1 / bell(0)},
          {"spread by b", 0.6},
          {"ratio by a", -2.25 * bell(1) / (hit * hit)},
          {"ratio by b", 3 / hit},
          {"capital by a", 0.8 * kZ90}};
}

TEST_CASE("quantiles, tail means and derived values have sensitivities under each kind of sampling", "[slow]") {
  const std::string rest = "sensitivities: [a, b, c, p, [a, b], {of: [a, a], step: 0.5, name: desk}]\nrun: {sampling: ";
  const Result result = run_text(kStatistics + rest + each_sampling() + "}", 1 << 17);
  check_slopes(result, truths_of_statistics());
  check_slopes(result, {{"s, quantile 0.9 by c", 1},
                        {"spread by c", 0},
                        {"spread by a,b", -0.384},
                        {"s, tail mean 0.9 by a,b", -0.384 * bell(kZ90) / 0.1},
                        {"spread by desk", (std::hypot(1.5, 0.75) + std::hypot(0.5, 0.75) - 2.5) / 0.25}});
}

// A barrier that is watched on one date is a gap call: it pays S - 95 above 100.
constexpr const char* kGapCall = R"(
parameters: {S0: 100, sigma: 0.2, barrier: 100}
inputs: {S: S0*exp(sigma*normal() - sigma^2/2)}
outputs: {call: (S - 95)*(S > barrier)}
)";

// The formula of Merton (1973) for a down-and-out call with no rates is C(S) - (S/H) C(H^2/S).
constexpr const char* kBarrierCall = R"(
parameters: {S0: 100}
state: {x: log(S0)}
sde: {dx: -0.02*dt + 0.2*dW}
time: {end: 1}
outputs: {call: pos(exp(x) - 100)*(1 - ever(x <= log(90)))}
sensitivities: [S0]
)";

double barrier_call(double spot) {
  const auto call = [](double s) {
    return s * share_below(std::log(s / 100) / 0.2 + 0.1) - 100 * share_below(std::log(s / 100) / 0.2 - 0.1);
  };
  return call(spot) - spot / 90 * call(8100 / spot);
}

TEST_CASE("the intervals of sensitivities hold the truth about 95% of the time", "[slow][coverage]") {
  // For binomial(200, 0.95), P(X < 174) is under 1e-5.
  constexpr int kSeeds = 200, kLeastHeld = 174;
  struct Case {
    Model model;
    std::uint64_t paths;
    Truths truths;
  };
  const std::vector<Case> cases = {
      {read_model("validation/suites/sensitivities/digital-rho.yaml"), 20'000, {{"digital by r", 20.43414}}},
      {read_model_text(kBarrierCall), 4000, {{"call by S0", (barrier_call(100.01) - barrier_call(99.99)) / 0.02}}},
      {read_model_text(kGapCall + std::string("sensitivities: [S0, sigma, barrier]")),
       10'000,
       {{"call by S0", share_below(0.1) + 0.25 * bell(0.1)}, {"call by barrier", -0.25 * bell(0.1)}}},
      {read_model_text(kStatistics + std::string("sensitivities: [a, b, p]")), 4000, truths_of_statistics()}};
  for (const auto& [model, paths, truths] : cases) {
    std::map<std::string, int> held, held_by_third;
    for (std::uint64_t seed = 0; seed < kSeeds; ++seed) {
      const auto slopes = slopes_in(run(model, {.paths = paths, .seed = seed, .backend = "cpu", .threads = 1}));
      for (const auto& [key, truth] : truths) {
        const Estimate& e = slopes.at(key).estimate;
        held[key] += e.ci[0] <= truth && truth <= e.ci[1] ? 1 : 0;
        held_by_third[key] += std::abs(e.mean - truth) <= (e.ci[1] - e.ci[0]) / 6 ? 1 : 0;
      }
    }
    for (const auto& [key, truth] : truths) {
      CAPTURE(key);
      CHECK(held[key] >= kLeastHeld);
      CHECK(held_by_third[key] < kLeastHeld);
    }
  }
}

TEST_CASE("one more run serves the jumps of any number of parameters") {
  const Result result = run_text(kGapCall + std::string("sensitivities: [S0, sigma, barrier]"), 200'000);
  CHECK(slopes_in(result).at("call by sigma").method == "boundary");
  CHECK(result.execution.steps < 2 * result.paths + 1);
  check_slopes(result, {{"call by sigma", 97.5 * bell(0.1)}, {"call by barrier", -0.25 * bell(0.1)}});
}

TEST_CASE("boundaries that lie side by side, or only happen to be equal, are told apart", "[slow]") {
  const auto result_with = [](const std::string& outputs) {
    return run_text(
        "parameters: {a: 0.3, b: 0.25, c: 0.3}\ninputs: {x: normal(), y: normal()}\n"
        "sensitivities: [a, b, c]\noutputs: " +
            outputs,
        1'000'000);
  };
  const Result close = result_with("{both: x > a and x > b, other: y > c}");
  CHECK(slopes_in(close).at("both by a").method == "boundary");
  check_slopes(close, {{"both by a", -bell(0.3)}});
  CHECK(slopes_in(close).at("both by b").estimate.mean == 0);
  check_slopes(result_with("{one: x > a, two: x > c, other: y > b}"),
               {{"one by a", -bell(0.3)}, {"two by c", -bell(0.3)}});
  check_slopes(result_with("{one: x > a, two: '(x > a) if y > 1 else (y > b)*(x > 9*c)'}"),
               {{"two by a", -bell(0.3) * share_below(-1)}});
}

TEST_CASE("sensitivities are right beside peaks, caps, far values, poles and overflows", "[slow]") {
  const std::pair<const char*, Truths> cases[] = {
      {"parameters: {m: 0, s: 0.1, k: 0.05}\nsensitivities: [m, s, k]\n"
       "outputs: {x: '(normal(m, s) if bernoulli(0.2) else normal(m, 10)) > k'}",
       {{"x by k", -2 * bell(0.5) - 0.08 * bell(0.005)}}},
      {"parameters: {cap: 10}\nsensitivities: [cap]\n"
       "outputs: {x: {value: 'min(pos(exponential(mean=5) - 5), cap)', tail_means: [0.99], quantiles: [0.99]}}",
       {{"x, tail mean 0.99 by cap", 1}, {"x, quantile 0.99 by cap", 1}}},
      {"parameters: {b: 1}\nsensitivities: [b]\n"
       "outputs: {x: {value: '1000 if bernoulli(0.01) else normal(0, b)', quantiles: [0.891]}}",
       {{"x, quantile 0.891 by b", kZ90}}},
      {"parameters: {m: 1}\nsensitivities: [m]\ninputs: {z: 'normal(m, 1)'}\noutputs: {x: z + abs(z)/z}",
       {{"x by m", 1 + 2 * bell(1)}}},
      {"parameters: {m: 0}\nsensitivities: [m]\noutputs: {x: '1/(1 + exp(-1000*uniform(m - 1, m + 1)))'}",
       {{"x by m", 0.5}}},
      {"parameters: {C: [[1, 0.3], [0.3, 1]]}\nsensitivities: [C]\n"
       "inputs: {z: 'cholesky(C) @ normal(zeros(2), 1)'}\noutputs: {x: 'z[0]*z[1]'}",
       {{"x by C[0,1]", 1}}},
      {"parameters: {s: 1.5}\nsensitivities: [s]\nstate: {x: 0, c: 0}\nsde: {dx: s*dW}\ntime: {end: 1}\n"
       "events: [{when: x > 1, do: c = 1}]\noutputs: {c: c}\nrun: {paths: 5e4}",
       {{"c by s", 2 * bell(1 / 1.5) / 2.25}}}};
  for (const auto& [text, truths] : cases) {
    CAPTURE(text);
    check_slopes(run_text(text), truths);
  }
}

TEST_CASE("a vector, a matrix and a table stand for each of their numbers") {
  const Result result = run_text(R"(
parameters: {w: [1, 2], M: [[1, 2], [3, 4]], C: [[1, 0.5], [0.5, 1]]}
tables: {f: {x: [0, 1], y: [0, 1], z: [[1, 2], [3, 4]]}}
state: {x: zeros(2)}
noise: {dW: {size: 2, correlation: C}}
sde: {dx: dW}
time: {end: 1}
outputs: {y: 'dot(w, w) + M[1, 0]^2 + f(0.25, 1) + x[0]*x[1]'}
sensitivities: [w, M, C, f, {of: w, step: 1, name: desk}]
)",
                                 20'000);
  std::string keys;
  for (const SensitivityEstimate& e : result.outputs[0].details[0].sensitivities) keys += e.key + " ";
  CHECK(keys == "w[0] w[1] M[0,0] M[0,1] M[1,0] M[1,1] C[0,1] f[0,0] f[0,1] f[1,0] f[1,1] desk:w[0] desk:w[1] ");
  check_slopes(result, {{"y by w[1]", 4},
                        {"y by M[1,0]", 6},
                        {"y by C[0,1]", 1},
                        {"y by f[0,1]", 0.75},
                        {"y by f[1,1]", 0.25},
                        {"y by desk:w[0]", 2}});
}

TEST_CASE("a kink that paths sit on has no derivative, and rounding is no finding") {
  const Result result = run_text(R"(
parameters: {p: 0, k: 3, alpha: 0.9}
inputs: {u: uniform(), v: uniform()}
outputs:
  kink: {value: 'max(p, 0)*u', quantiles: [0.5]}
  ratio: (k*u)/(k*v + k)
  level: {value: k*u, quantiles: [alpha]}
derived: {link: 'corr(ratio, level)'}
sensitivities: [p, k, alpha]
)",
                                 5000);
  const auto slopes = slopes_in(result);
  for (const char* key : {"kink by p", "kink, quantile 0.5 by p", "level, quantile 0.9 by alpha"})
    CHECK(std::isnan(slopes.at(key).estimate.mean));
  CHECK(warns(result, "there is no derivative"));
  for (const char* key : {"ratio by k", "link by k"}) CHECK(slopes.at(key).estimate.mean == 0);
}

TEST_CASE("the rates of a reaction network have sensitivities", "[slow]") {
  const Result result = run_text(R"(
parameters: {birth: 10, death: 0.5}
state: {X: 0}
reactions:
  born: {equation: -> X, mass_action: birth}
  dies: {equation: X ->, mass_action: death}
time: {end: 2}
outputs: {X: X}
derived: {variance: var(X)}
sensitivities: [birth, death]
)",
                                 60'000);
  // X is Poisson, with the mean birth (1 - exp(-2 death)) / death.
  const double by_birth = 2 * (1 - std::exp(-1)), by_death = 40 * (2 * std::exp(-1) - 1);
  check_slopes(result, {{"X by birth", by_birth}, {"X by death", by_death}});
  CHECK(std::abs(slopes_in(result).at("variance by birth").estimate.mean - by_birth) <
        5 * slopes_in(result).at("variance by birth").estimate.standard_error);
}

TEST_CASE("the step error is taken out of the sensitivities of statistics", "[slow]") {
  const std::string text = R"(
parameters: {k: 2}
state: {x: 1}
sde: {dx: -k*x*dt + 0.1*x*dW}
time: {end: 1, steps: 4}
outputs: {x: {value: x, quantiles: [0.5]}}
derived: {logarithm: log(mean(x))}
sensitivities: [k]
run: {method: euler)";
  const Truths truths = {{"logarithm by k", -1}, {"x, quantile 0.5 by k", -std::exp(-2.005)}};
  check_slopes(run_text(text + "}", 20'000), truths);
  CHECK(slopes_in(run_text(text + ", refine: false}", 20'000)).at("logarithm by k").estimate.mean < -1.9);
}

TEST_CASE("a variance that reaches 0 takes differences, and its sensitivities do not drive the steps", "[slow]") {
  const auto heston = [](const std::string& xi, const std::string& rest) {
    return run_text("parameters: {v0: 0.04, xi: " + xi + R"(}
state: {x: 0, v: v0}
sde: {dx: -pos(v)/2*dt + sqrt(pos(v))*dW1, dv: 1.5*(0.06 - pos(v))*dt + xi*sqrt(pos(v))*dW2}
time: {end: 2}
outputs: {x: x}
)" + rest,
                    20'000);
  };
  const Result wild = heston("0.5", "sensitivities: [v0, xi]");
  CHECK(slopes_in(wild).at("x by v0").method == "finite_difference");
  check_slopes(wild, {{"x by v0", -(1 - std::exp(-3)) / 3}});
  // There are nine runs to a path.
  CHECK(wild.execution.private_steps / 9 < 8 * heston("0.5", "").execution.private_steps);
  CHECK(slopes_in(heston("0.1", "sensitivities: [v0]")).at("x by v0").method == "pathwise");
}

TEST_CASE("the shipped autocallable's gamma is sharp", "[slow]") {
  Model model = read_model("configs/autocallable.yaml");
  model.sensitivities = {{{{"spot[0]"}, {"spot[0]"}}}};
  const Estimate gamma =
      slopes_in(run(model, {.paths = 200'000, .backend = "cpu"})).at("price by spot[0],spot[0]").estimate;
  CHECK(gamma.standard_error < 10);
  CHECK(std::abs(gamma.mean + 77) < 5 * gamma.standard_error + 1);
}

}  // namespace
}  // namespace mcsim
