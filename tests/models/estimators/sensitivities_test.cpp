#include "tests/models/estimators/support.hpp"

namespace mcsim::testing {
namespace {

const std::string kGbmCall = R"(
parameters: {S0: 100, K: 100, r: 0.05, sigma: 0.2, T: 1}
inputs: {S: S0 * exp((r - sigma^2/2)*T + sigma*sqrt(T)*normal())}
outputs: {call: 'exp(-r*T) * max(S - K, 0)', digital: S > K}
sensitivities: [S0, sigma, [S0, S0], [S0, sigma]]
)";

/// The first letter of the method of each output's first sensitivity.
std::string methods_of(const Experiment& experiment) {
  std::string letters;
  for (const OutputLayout& output : experiment.model.outputs) {
    letters += experiment.columns[output.first_column].sensitivities[0].method[0];
  }
  return letters;
}

TEST_CASE("the Greeks match their closed forms", "[slow]") {
  const Experiment experiment = design(kGbmCall);
  const Units units(experiment, 200'000);
  const double density = std::exp(-0.35 * 0.35 / 2) / std::sqrt(2 * M_PI);  // d1 = 0.35, d2 = 0.15
  const double truths[] = {0.636830651176, 37.5240346917, 0.0187620173458, -density * 0.15 / 0.2};
  for (int i = 0; i < 4; ++i) {
    const ColumnPlan::Derivative& derivative = experiment.columns[0].sensitivities[i];
    CAPTURE(derivative.key, units[derivative.quantity].mean);
    CHECK(derivative.method == (i < 2 ? "pathwise" : "finite_difference"));
    CHECK(units[derivative.quantity].agrees_with(truths[i]));
    if (i < 3) CHECK_FALSE(units[derivative.quantity].agrees_with(1.25 * truths[i]));
  }
  CHECK(experiment.columns[0].sensitivities[2].key == "S0,S0");
  const Summary digital = units[experiment.columns[1].sensitivities[0].quantity];
  CHECK(digital.agrees_with(std::exp(-0.15 * 0.15 / 2) / std::sqrt(2 * M_PI) / 20));
  CHECK_FALSE(digital.agrees_with(0));
}

TEST_CASE("sensitivities leave the values' bits alone") {
  const Experiment plain = design(kGbmCall.substr(0, kGbmCall.find("sensitivities")));
  CHECK(Units(design(kGbmCall), 50).values({0}) == Units(plain, 50).values({0}));
}

TEST_CASE("differences are used exactly where a path can jump or the host has read the parameter") {
  const std::pair<const char*, const char*> cases[] = {
      {"outputs: {a: 'min(p*Z, 1) + abs(p - Z) + clamp(Z, -p, p)', b: Z > p, c: floor(p*Z), d: sign(Z - p), e: Z % p, "
       "f: Z > 0, g: 'p*Z if p > 0 else 0', h: 'p*Z if p > 0.5 else 0'}",
       "pffffppf"},
      {"outputs: {a: 'normal(p, p)', b: poisson(p), c: bernoulli(p), d: 'gamma(shape=2, scale=p)', "
       "e: 'gamma(shape=p, scale=2)', f: 'uniform(0, p)', g: {value: Z, given: Z > p}, h: {value: p*Z, given: Z > 0}}",
       "pffpfpfp"},
      {"tables: {l: {x: [0, 1, 3], y: [0, 1, 5]}, c: {x: [0, 1, 3], y: [0, 1, 5], interpolate: cubic}, "
       "s: {x: [0, 1], y: [0, 1], interpolate: previous}}\noutputs: {a: l(p*Z), b: c(p*Z), d: s(p*Z)}",
       "ppf"},
      {"state: {x: 0, y: 0}\nsde: {dx: dW1, dy: dW2}\ncorrelation: [[dW1, dW2, p]]\ntime: {end: 1, steps: 2}\n"
       "outputs: {a: x*y, b: p*Z}",
       "pp"},
      {"state: {x: zeros(2)}\nnoise: {dW: {size: 2, correlation: p}}\nsde: {dx: dW}\ntime: {end: 1, steps: 2}\n"
       "outputs: {a: 'x[0]*x[1]', b: p*Z}",
       "fp"},
      {"state: {x: 0}\nsde: {dx: dW}\ntime: {end: p, steps: 2}\noutputs: {a: x*x, b: p*Z}", "fp"},
      {"state: {x: 0, n: 0}\nstep: |\n  x += uniform(); n += 1\n  if x > p: stop\noutputs: {a: n, b: p*Z}", "fp"},
      {"state: {x: 0}\nstep: x += p*normal()\ntime: {steps: 3}\n"
       "outputs: {a: {value: x, at: [1, 2]}, b: {value: x > 1, at: [1, 2]}, c: path_max(x), d: ever(x > 1)}",
       "pfpf"},
  };
  for (const auto& [yaml, methods] : cases) {
    CAPTURE(yaml);
    CHECK(methods_of(design(std::string("parameters: {p: 0.5}\ninputs: {Z: normal()}\nsensitivities: [p]\n") + yaml)) ==
          methods);
  }
}

TEST_CASE("derivatives are right at edges, far from 0, and through other parameters") {
  const std::pair<const char*, double> cases[] = {
      {"parameters: {p: 0}\noutputs: {a: bernoulli(p)}\nsensitivities: [p]", 1},
      {"parameters: {p: 1}\noutputs: {a: bernoulli(p)}\nsensitivities: [p]", 1},
      {"parameters: {p: 1e6}\noutputs: {a: 'normal(p, 1) > 1e6'}\nsensitivities: [p]", 0.3989422804},
      {"parameters: {p: 3, q: p^2}\noutputs: {a: q*uniform()}\nsensitivities: [p]", 3},
      {"parameters: {p: 3, q: p^2}\noutputs: {a: p*q*uniform()}\nsensitivities: [q]", 1.5},
      {"parameters: {p: 3, q: p^2}\noutputs: {a: q*q*uniform()}\nsensitivities: [[p, q]]", 6},
      {"parameters: {w: 'linspace(1, 20, 20)', v: w}\noutputs: {a: 'dot(w, v)*uniform()'}\nsensitivities: ['v[4]']",
       2.5},
      {"parameters: {w: [1, 2]}\noutputs: {a: 'dot(w, w)*uniform()'}\nsensitivities: ['w[1]']", 2},
      {"parameters: {p: 0.3}\nstate: {x: 0, y: 0}\nsde: {dx: dW1, dy: dW2}\ncorrelation: [[dW1, dW2, p]]\n"
       "time: {end: 2, steps: 2}\noutputs: {a: x*y}\nsensitivities: [p]",
       2},
  };
  for (const auto& [yaml, truth] : cases) {
    const Experiment experiment = design(yaml);
    const Summary found = Units(experiment, 40'000)[experiment.columns[0].sensitivities[0].quantity];
    CAPTURE(yaml, found.mean, found.error);
    CHECK(found.agrees_with(truth));
    CHECK_FALSE(found.agrees_with(0.3 * truth));
  }
}

TEST_CASE("hundreds of derivatives make a short program, which names the one that is not finite") {
  const Experiment experiment = design(R"yaml(
parameters: {p: 'linspace(-1.9, 0, 20)'}
state: {x: 0, book: 0}
step: |
  x += normal()
  book = sum(exp(-x*x)*sqrt(-p[i]) for i in range(20))
time: {steps: 8}
outputs: {a: {value: book, at: [1, 2, 3, 4, 5, 6, 7, 8], quantiles: [0.5]}}
sensitivities: [p]
)yaml");
  CHECK(ir::count_path_statements(ir::optimise_verified(experiment.model.program)) < 1500);
  const ir::PathResult path = ir::Evaluator(experiment.model.program).run_path(0, 0);
  CHECK(path.failure.value_or(ir::Failure()).message.find("derivative by p[19] is not finite") != std::string::npos);
}

TEST_CASE("a parameter that moves a given moves the conditional mean") {
  const Experiment experiment = design(
      "parameters: {p: 0.5}\ninputs: {U: uniform()}\noutputs: {a: {value: U, given: U > p}}\nsensitivities: [p]\n"
      "run: {sampling: sobol}");
  // One point in each of 2^15 strata leaves an error of a stratum or two in a window of over a hundred.
  CHECK(std::abs(Units(experiment, 1 << 15).value_of(*experiment.columns[0].sensitivities[0].of_means) - 0.5) < 0.02);
}

TEST_CASE("Heston's pathwise derivatives match differences on each path") {
  const auto heston = [](const std::string& name, double shift, const std::string& rest) {
    std::string parameters;
    for (const auto& [p, value] :
         {std::pair{"S0", 100.0}, {"v0", 0.04}, {"kappa", 2}, {"theta", 0.04}, {"xi", 0.1}, {"rho", -0.7}}) {
      parameters += std::string(p) + ": " + std::to_string(value) + (p == name ? shift > 0 ? "+1e-7," : "-1e-7," : ",");
    }
    return design("parameters: {" + parameters + R"(}
state: {x: 0, v: v0}
sde: {dx: -pos(v)/2*dt + sqrt(pos(v))*dW1, dv: kappa*(theta - pos(v))*dt + xi*sqrt(pos(v))*dW2}
correlation: [[dW1, dW2, rho]]
time: {end: 1, steps: 20}
outputs: {call: 'max(S0*exp(x) - 100, 0)'}
)" + rest);
  };
  const Experiment experiment = heston("", 0, "sensitivities: [S0, v0, kappa, theta, xi, rho]");
  const Units units(experiment, 100);
  for (const ColumnPlan::Derivative& derivative : experiment.columns[0].sensitivities) {
    const auto mean_at = [&](double shift) { return Units(heston(derivative.key, shift, ""), 100)[{0}].mean; };
    CHECK(derivative.method == "pathwise");
    CHECK(std::abs(units[derivative.quantity].mean - (mean_at(1) - mean_at(-1)) / 2e-7) < 1e-5);
  }
}

}  // namespace
}  // namespace mcsim::testing
