// The reference alone, against closed forms.
#include "validation/reference.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "engine/result/findings.hpp"
#include "tests/validation/support.hpp"
#include "validation/reference/law.hpp"

namespace mcsim::validation {
namespace {

void require_reference_meets_expect(const std::string& text, std::uint64_t paths) {
  const EngineRun run(read_model_text(text), {.paths = paths, .backend = "reference"});
  const Checks checks = check_expectations(run, 1e-6);
  INFO(text << shown(checks));
  REQUIRE(!checks.empty());
  for (const Check& check : checks) CHECK(check.verdict == Verdict::Passed);
}

struct KnownLaw {
  const char* call;
  double mean, sd;
};

std::vector<KnownLaw> known_laws() {
  using std::exp, std::sqrt, std::tgamma, std::numbers::pi, std::numbers::egamma, std::numbers::e;
  return {{"uniform(1, 4)", 2.5, sqrt(0.75)},
          {"loguniform(1, exp(1))", e - 1, sqrt((e * e - 1) / 2 - (e - 1) * (e - 1))},
          {"randint(-1, 4)", 1.5, sqrt(35.0 / 12)},
          {"normal(p5=1, p95=3)", 2, 1 / 1.6448536269514727},
          {"lognormal(mean=7, sd=2)", 7, 2},
          {"lognormal(mu=0, sigma=0.3)", exp(0.045), sqrt(exp(0.18) - exp(0.09))},
          {"exponential(rate=4)", 0.25, 0.25},
          {"gamma(shape=0.5, rate=2)", 0.25, sqrt(0.125)},
          {"gamma(mean=5, sd=2)", 5, 2},
          {"beta(2, 3, min=1, max=6)", 3, 1},
          {"beta(0.001, 0.001)", 0.5, 0.499500748752},
          {"triangular(0, 1, 5)", 2, sqrt(21.0 / 18)},
          {"pert(0, 1, 8)", 2, sqrt(12.0 / 7)},
          {"student_t(12, loc=1, scale=2)", 1, 2 * sqrt(1.2)},
          {"chi_squared(3)", 3, sqrt(6.0)},
          {"noncentral_chi_squared(0.5, 2)", 2.5, 3},
          {"weibull(2, 3)", 1.5 * sqrt(pi), 3 * sqrt(1 - pi / 4)},
          {"pareto(21, 2)", 2.1, 0.1 * sqrt(21.0 / 19)},
          {"inverse_gaussian(2, 8)", 2, 1},
          {"gumbel(1, 2)", 1 + 2 * egamma, 2 * pi / sqrt(6.0)},
          {"gumbel(mean=3, sd=2)", 3, 2},
          {"logistic(1, 2)", 1, 2 * pi / sqrt(3.0)},
          {"laplace(1, 2)", 1, sqrt(8.0)},
          {"cauchy(0, 1, lower=-1, upper=1)", 0, sqrt(4 / pi - 1)},
          {"gev(0, 1, -0.5)", 2 - 2 * tgamma(1.5), 2 * sqrt(1 - pi / 4)},
          {"gpd(1, 2, -0.5)", 1 + 4.0 / 3, 4 / (3 * sqrt(2.0))},
          {"bernoulli(0.2)", 0.2, 0.4},
          {"binomial(100, 0.8)", 80, 4},
          {"binomial(64279706454719456, 6.27043e-17)", 4.03061399745, 2.00763891112},
          {"poisson(1e15) - 1e15", 0, sqrt(1e15)},
          {"geometric(0.25)", 3, sqrt(12.0)},
          {"negative_binomial(mean=4, dispersion=2)", 4, sqrt(12.0)},
          {"categorical([1, 0, 3], values=[0, 9, 4])", 3, sqrt(3.0)},
          {"empirical([1, 2, 6])", 3, sqrt(14.0 / 3)},
          {"multinomial(16, [0.25, 0.5, 0.25])[1]", 8, 2},
          {"sum(multivariate_normal([1, 2], [[4, 1], [1, 3]]))", 3, 3},
          {"unit_vector(3)[2]", 0, sqrt(1.0 / 3)},
          {"normal(0, 1, lower=-11, upper=-10)", -10.0980683749, 0.0970606609412},
          {"normal(0, 1, lower=35)", 35.0285249706, 0.0285018449996},
          {"exponential(mean=2, lower=5000)", 5002, 2},
          {"geometric(0.25, lower=30)", 33, sqrt(12.0)},
          {"poisson(3, lower=9, upper=10)", 9 + 3.0 / 13, sqrt(30.0) / 13}};
}

}  // namespace

TEST_CASE("the reference's distributions have their known moments", "[slow]") {
  for (const auto& [call, mean, sd] : known_laws()) {
    require_reference_meets_expect(
        fmt::format("outputs:\n  x:\n    value: {}\n    expect: {{mean: {}, sd: {}}}\n", call, mean, sd), 40'000);
  }
}

TEST_CASE("each law's quantile cuts its samples at that level") {
  using reference::Law, reference::Side;
  constexpr int kDraws = 20'000;
  const double limit = std::sqrt(std::log(2 / 1e-8) / (2 * kDraws));  // Dvoretzky, Kiefer and Wolfowitz
  reference::Random random;
  for (int family = 0; family <= static_cast<int>(Law::Family::NegativeBinomial); ++family) {
    Law law = {static_cast<Law::Family>(family), 0, 1, 0.4, 0.7};
    if (law.family >= Law::Family::Integers) law.a = 30;
    std::vector<double> draws(kDraws);
    for (double& x : draws) x = law.sample(random);
    const auto share = [&](auto counts) { return static_cast<double>(std::ranges::count_if(draws, counts)) / kDraws; };
    for (const double p : {0.1, 0.5, 0.8}) {
      INFO("family " << family << " at " << p);
      const double q = law.quantile({p, Side::Below});
      CHECK(share([&](double x) { return x <= q; }) > p - limit);
      CHECK(share([&](double x) { return x < q; }) < p + limit);
      if (law.family >= Law::Family::Integers) continue;
      // Cut at its p quantile, a law has its median where the whole has its p/2 or (1 + p)/2 quantile.
      Law below = law, above = law;
      below.upper = above.lower = q;
      CHECK(std::abs(below.quantile({0.5, Side::Below}) - law.quantile({p / 2, Side::Below})) < 1e-9);
      CHECK(std::abs(above.quantile({0.5, Side::Above}) - law.quantile({(1 - p) / 2, Side::Above})) < 1e-9);
    }
  }
}

TEST_CASE("the reference's copulas have the rank correlation asked for") {
  for (const char* copula : {"", ", copula: t, df: 2"}) {
    require_reference_meets_expect(fmt::format(R"yaml(
inputs: {{a: uniform(), b: exponential(rate=1)}}
correlation:
  - {{of: [a, b], matrix: [[1, 0.6], [0.6, 1]], measure: spearman{}}}
outputs:
  rank: {{value: 12*(a - 0.5)*(0.5 - exp(-b)), expect: 0.6}}
)yaml",
                                               copula),
                                   200'000);
  }
}

TEST_CASE("the reference's grid, events, tables and path functions give exact values") {
  require_reference_meets_expect(R"yaml(
tables:
  curve: {x: [0, 1, 3], y: [0, 1, 2], interpolate: cubic}
  stairs: {x: [0, 1], y: [5, 7], interpolate: previous}
  sheet: {x: [0, 1], y: [0, 2], z: [[0, 2], [10, 20]]}
functions:
  reached(level): first_time(x >= level, -1)
state: {x: 0, steps: 0, resets: 0, ticks: 0}
step: x += dt; steps += 1
events:
  - {when: x > 0.5, do: x = 0; resets += 1}
  - {every: 0.45, do: ticks += 1}
time: {end: 1, dt: 0.3, points: [0.45]}
outputs:
  steps: {value: steps, expect: 5}
  resets: {value: resets, expect: 1}
  ticks: {value: ticks, at: [0.9, 0.3], expect: [2, 0]}
  peak: {value: path_max(x), expect: 0.45}
  average: {value: path_mean(x), expect: (0.3 + 0.45 + 0 + 0.3 + 0.4)/5}
  area: {value: integral(x), expect: 0.3*0.15 + 0.45*0.15 + 0.3*0.1}
  earlier: {value: "at(x, 0.45)", expect: 0.45}
  times: {value: "[reached(0.2*i) for i in range(1, 4)]", expect: [0.3, 0.45, -1]}
  cubic: {value: curve(0.5), expect: 0.5 + (7/6 - 9/13)/8}
  tables: {value: "[stairs(0.99), stairs(1), sheet(0.5, 1), sheet(9, 9)]", expect: [5, 7, 8, 20]}
  python: {value: "[-7 // 2, -7 % 2, round(2.5), argmax([1, 3, 3])]", expect: [-4, 1, 2, 1]}
)yaml",
                                 2);
}

TEST_CASE("the reference reduces items, and follows path functions only for their readers") {
  require_reference_meets_expect(R"yaml(
parameters: {dt: 0.25, M: [[1, 2], [3, 6]]}
inputs: {u: "uniform(0.3, 0.4)"}
functions:
  hit(b): first_time(x >= b, 9)
state: {x: 0}
sde: {dx: dt}
time: {end: 0.9, dt: dt, watch: dates}
outputs:
  x: {value: x, expect: 0.9}
  items: {value: "sum(r for r in M) + mean([r for r in M]) + max(r for r in M)", expect: [9, 18]}
  none: {value: sum(r for r in M if u > 1), expect: [0, 0]}
  whole: {value: sum(M), expect: 12}
  hits: {value: "[hit(i*u) for i in [1, 3.5]]", expect: [0.5, 9]}
  hit: {value: hit(u), expect: 0.5}
  unread: {value: ever(log(-u) < x) if u > 1 else 2, expect: 2}
)yaml",
                                 2);
  CHECK_THROWS_AS(
      run_reference(read_model_text("state: {x: 1}\nstep: x = -x\ntime: {steps: 2}\noutputs:\n  a: ever(log(x) > 0)")),
      PathError);
  // The first jump crosses, and a second one in the same step comes back.
  require_reference_meets_expect(R"yaml(
state: {x: 1}
noise: {dN: {rate: 2}}
sde: {dx: -2*x*dN}
time: {end: 1, steps: 1}
outputs:
  crossed: {value: "crossed_below(x, 0)", expect: 1 - exp(-2)}
)yaml",
                                 2000);
}

TEST_CASE("the reference's networks pass over a singular instant, and look where t is compared") {
  require_reference_meets_expect(R"yaml(
state: {X: 0, Y: 0}
reactions:
  pole: {equation: 0 -> X, propensity: 0.5/sqrt(t)}
  gap: {equation: 0 -> Y, propensity: 1 + sin(t)/t}
time: {end: 1}
outputs:
  counts: {value: "[X, Y]", expect: {mean: [1, 1.946083070367]}}
  first: {value: "first_time(t >= 0.3, -1)", expect: 0.3}
  window: {value: ever(0.25 < t < 0.5 and X == 0), expect: exp(-0.5)}
)yaml",
                                 1000);
}

TEST_CASE("the reference's schemes have their known moments") {
  // One step of dX = X dt + X dW with dt = 1/4. weak2 gives 1 + dt + dt^2/2 + (1 + dt) W + (W^2 - dt)/2.
  const char* text = R"yaml(
state: {{X: 1}}
sde: {{dX: X*dt + X*dW}}
time: {{end: 0.25, steps: 1}}
outputs:
  X: {{value: X, expect: {{mean: {}, sd: sqrt({})}}}}
run: {{method: {}, refine: false}}
)yaml";
  require_reference_meets_expect(fmt::format(fmt::runtime(text), 1.25, 0.25, "euler"), 100'000);
  require_reference_meets_expect(fmt::format(fmt::runtime(text), 1.25, 0.28125, "milstein"), 100'000);
  require_reference_meets_expect(fmt::format(fmt::runtime(text), 1.28125, 0.421875, "weak2"), 100'000);
  require_reference_meets_expect(R"yaml(
state: {W: 0, J: 1}
noise: {dN: {rate: 2}}
sde: {dW: 2*dW1, dJ: "J*uniform(-1, 0)*dN"}
time: {end: 1, steps: 2}
outputs:
  reflection: {value: "crossed_above(W, 1)", expect: 2*norm_cdf(-0.5)}
  product: {value: J, expect: exp(-1)}
)yaml",
                                 50'000);
}

TEST_CASE("the reference back end solves a refined sde on short steps, and says what its error bars leave out") {
  // Under Stratonovich's calculus X is exp(W).
  const std::string text = R"yaml(
state: {X: 1, alive: 1}
noise:
  dW: {calculus: stratonovich}
  dN: {rate: alive}
sde: {dX: X*dW, dalive: -dN}
time: {end: 1}
outputs:
  logarithm: {value: log(X), expect: {mean: 0, sd: 1}}
  alive: {value: alive, expect: exp(-1)}
  average: {value: path_mean(alive), expect: 1 - exp(-1)}
)yaml";
  require_reference_meets_expect(text, 4000);
  CHECK(run_reference(read_model_text(text), {.paths = 2}).warnings.at(0).ends_with("cover sampling only"));
}

TEST_CASE("the reference's result does not depend on its threads") {
  const Model model = read_model_text(R"yaml(
state: {x: 0}
tallies: {seen: {range: [0, 1], bins: 2}}
step: tally(seen, uniform(0, 2), 4); x += normal()
time: {steps: 1}
outputs: {x: x}
)yaml");
  const Result one = run_reference(model, {.paths = 20'011, .threads = 1});
  CHECK(digest(one) == digest(run_reference(model, {.paths = 20'011, .threads = 7})));
  CHECK(digest(one) != digest(run_reference(model, {.paths = 20'011, .seed = 1})));
  const double means[] = {1, 1, 2};
  for (int i = 0; i < 3; ++i) CHECK(std::abs(one.tallies[0].mean[i] - means[i]) < 5 * one.tallies[0].standard_error[i]);
}

TEST_CASE("a path of the reference fails, is skipped or is interrupted") {
  const std::string text = "outputs:\n  x: sqrt(uniform(-1, 3))\n";
  CHECK_THROWS_AS(run_reference(read_model_text(text)), PathError);
  const Result skipped = run_reference(read_model_text(text + "run: {paths: 4000, on_failure: skip}"));
  CHECK(std::abs(static_cast<double>(skipped.failed_paths) - 1000) < 5 * std::sqrt(750.0));
  CHECK(skipped.outputs[0].estimates[0].count + skipped.failed_paths == 4000);

  const std::string endless = "state: {x: 1}\nstep: |\n  if x < 0: stop\noutputs: {x: x}\n";
  CHECK_THROWS_AS(run_reference(read_model_text(endless + "run: {max_steps: 100}")), PathError);
  const std::atomic<bool> interrupt = true;
  CHECK(run_reference(read_model_text(endless), {.interrupt = &interrupt}).status == Status::Interrupted);
}

}  // namespace mcsim::validation
