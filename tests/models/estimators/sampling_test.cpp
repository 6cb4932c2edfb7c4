#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "models/estimators/sobol_directions.hpp"
#include "rng/sobol.hpp"
#include "tests/models/estimators/support.hpp"

namespace mcsim::testing {
namespace {

TEST_CASE("direction numbers are Joe and Kuo's") {
  const auto m = [](int dimension, int k) {
    return estimators::sobol_directions(dimension)[k] >> (rng::kSobolDigits - 1 - k);
  };
  const std::uint64_t known[][5] = {{1, 1, 1, 1, 1}, {1, 3, 5, 15, 17}, {1, 3, 3, 9, 29}, {1, 3, 1, 5, 31}};
  for (int i = 0; i < 20; ++i) CHECK(m(i / 5, i % 5) == known[i / 5][i % 5]);
}

TEST_CASE("each replicate has one point in each stratum") {
  for (const auto& [sampling, size] : {std::pair{"sobol", 1024}, {"latin_hypercube", 1000}}) {
    const Experiment experiment =
        design(std::string("inputs: {u: 'uniform(zeros(20), 1)', z: normal()}\noutputs: {u: u, z: norm_cdf(z)}\n") +
                   "run: {replicates: 4, sampling: " + sampling + "}",
               {.paths = 4ULL * size});
    CHECK(experiment.replicates == 4);
    const Units units(experiment, size, 1, 3 * kReplicateStride);
    for (const ColumnPlan& column : experiment.columns) {
      std::set<int> strata;
      for (const double u : units.values(column.value)) strata.insert(static_cast<int>(u * size));
      CHECK(std::ssize(strata) == size);
    }
    CHECK(units.values({0}) != Units(experiment, size).values({0}));
  }
}

TEST_CASE("a lone unit has the model's law under each kind of sampling", "[slow]") {
  // 45 steps and an extra point, so the knots are uneven; each output's mean is 1.
  const std::string model = R"(
inputs: {e: exponential(rate=1), g: 'gamma(shape=2, scale=0.5)', n: poisson(2)}
state: {x: 0, y: zeros(2), k: 0}
noise: {dB: {size: 2}, dN: {rate: 1}}
sde: {dx: dW, dy: dB, dk: dN}
time: {end: 1, steps: 45, points: [0.31]}
outputs:
  e: e*e/2
  g: g*g/1.5
  sum: sum(uniform() for i in range(n))
  x: x*x
  early: at(x, 0.31)^2/0.31
  one_step: (at(x, 0.2) - at(x, 0.2 - 1/45))^2*45
  both: at(x, 0.2)*x/0.2
  y: dot(y, y)/2
  apart: 1 + y[0]*y[1] + x*y[0]
  k: k
)";
  const std::string stopped =
      "state: {x: 0, n: 0}\nstep: |\n  x += normal(); n += 1\n  if abs(x) > 5: stop\n"
      "outputs: {wald: 1 + (x*x - n)/30}\n";
  for (const std::string sampling : {"antithetic", "sobol", "latin_hypercube"}) {
    for (const std::string& yaml : {model, stopped}) {
      const Experiment experiment = design(fmt::format("{}run: {{sampling: {}}}", yaml, sampling), {.paths = 320});
      // Unit 5 of each replicate, of which there may be 2048 before the paths run out.
      const Units units(experiment, 2048, kReplicateStride, 5);
      for (const OutputLayout& output : experiment.model.outputs) {
        const Summary last = units[{experiment.columns[output.first_column].value.back()}];
        CAPTURE(sampling, output.name, last.mean);
        CHECK(last.agrees_with(1));
        CHECK_FALSE(last.agrees_with(1.6));
      }
    }
  }
}

TEST_CASE("antithetic partners mirror each other, and both are traced and counted") {
  const Experiment experiment = design(
      "state: {x: 0}\nstep: x += normal() + uniform() - 0.5\ntime: {steps: 3}\ninputs: {e: exponential(rate=1)}\n"
      "outputs: {x: x, u: exp(-e) - 0.5}\nrun: {sampling: antithetic}",
      {.trace = true});
  const Units units(experiment, 100);
  for (const ColumnPlan& column : experiment.columns) CHECK(units[column.value].variance < 1e-28);
  CHECK(units[{0}].variance > 1);
  int inputs = 0;
  const auto count = [&](const ir::Probe& probe, auto) { inputs += probe.kind == ir::Probe::Kind::Input ? 1 : 0; };
  CHECK(ir::Evaluator(experiment.model.program).run_path(0, 0, {count}).steps == 6);
  CHECK(inputs == 2);
}

TEST_CASE("the bridge gives an Asian call a hundredth of the variance") {
  const Experiment experiment = design(
      "state: {S: 100}\nstep: S *= exp(0.03*dt + 0.2*sqrt(dt)*normal())\ntime: {end: 1, steps: 64}\n"
      "outputs: {call: 'max(path_mean(S) - 100, 0)'}\nrun: {sampling: sobol}");
  std::vector<double> means;
  double plain_variance = 0;
  for (std::uint64_t r = 0; r < 12; ++r) {
    const Summary replicate = Units(experiment, 1024, 1, r * kReplicateStride)[{0}];
    means.push_back(replicate.mean);
    plain_variance = replicate.variance / 1024;
  }
  CHECK(summary_of(means).variance < plain_variance / 100);
}

const std::string kEulerCall = R"(
state: {S: 100}
sde: {dS: 0.05*S*dt + 0.2*S*dW}
time: {end: 1, steps: 4}
outputs: {call: 'max(S - 100, 0)', S: S}
run: {refine: false}
)";

TEST_CASE("the gap between grids has the right mean, and a variance that falls as dt") {
  std::vector<double> variances;
  for (const int level : {1, 3}) {
    const Experiment experiment = design(kEulerCall, {.step_bias = true, .level = level});
    const Units units(experiment, 8000);
    const auto euler_mean = [](double steps) { return 100 * std::pow(1 + 0.05 / steps, steps); };
    CHECK(units[*experiment.columns[1].refinement_gap].agrees_with(euler_mean(8 << level) - euler_mean(4 << level)));
    CHECK(units[experiment.columns[1].value].agrees_with(euler_mean(4 << level)));
    variances.push_back(units[*experiment.columns[0].refinement_gap].variance);
  }
  CHECK(std::abs(variances[0] / variances[1] - 4) < 1);
}

TEST_CASE("where the scheme is exact, halving the step changes no path") {
  for (const std::string dynamics :
       {"step: x += sqrt(dt)*normal()", "step: 'if x < inf: x += sqrt(dt)*normal()'",
        "sde: {dx: sum(dB)}\nnoise: {dB: {size: 20}}", "sde: {dx: dW + normal()*dN}\nnoise: {dN: {rate: 4}}"}) {
    for (const std::string sampling : {"random", "antithetic", "sobol"}) {
      CAPTURE(dynamics, sampling);
      const std::string yaml =
          fmt::format("state: {{x: 0}}\ntime: {{end: 1, steps: 5}}\noutputs: {{x: x*x}}\nrun: {{sampling: {}}}\n{}",
                      sampling, dynamics);
      const Experiment experiment = design(yaml, {.step_bias = true});
      const Units units(experiment, 50);
      CHECK(units[*experiment.columns[0].refinement_gap].variance < 1e-24);
      CHECK(units.values({0}) == Units(design(yaml), 50).values({0}));
    }
  }
}

TEST_CASE("levels have independent draws") {
  const std::string yaml = "state: {x: uniform()}\nsde: {dx: 0*dW}\ntime: {end: 1, steps: 1}\noutputs: {x: x}";
  std::set<double> values;
  for (const int level : {0, 1, 2}) {
    values.insert(Units(design(yaml, {.level = level, .is_pair = true}), 1).values({0})[0]);
  }
  values.insert(Units(design(yaml), 1).values({0})[0]);
  CHECK(values.size() == 4);
}

}  // namespace
}  // namespace mcsim::testing
