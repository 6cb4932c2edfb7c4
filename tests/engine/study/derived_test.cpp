// Several controls, derived vectors and levels, and the warning about the ends of tables.
#include <cmath>
#include <cstdint>
#include <string>
#include <vector>

#include "tests/engine/study/support.hpp"

namespace mcsim {

TEST_CASE("several controls are fitted together") {
  const Result result = run_text(R"(
inputs: {a: normal(), b: a + normal()}
outputs:
  y:
    value: 1 + 2*a - 3*b + 0.01*normal()
    control: [{value: a, mean: 0}, {value: 2*a, mean: 0}, {value: b, mean: 0}]
)",
                                 10'000);
  const Estimate& e = result.outputs[0].estimates[0];
  CHECK(std::abs(e.mean - 1) < 5 * e.standard_error);
  CHECK(e.standard_error < 4e-4);
  const std::vector<double>& slopes = result.outputs[0].details[0].control_coefficients;
  REQUIRE(slopes.size() == 3);
  CHECK(std::abs(slopes[0] - 2) + std::abs(slopes[1]) + std::abs(slopes[2] + 3) < 0.002);
}

TEST_CASE("a derived vector is its elements, each with the error that it has alone") {
  const Result result = run_text(R"(
state: {v: zeros(20)}
step: v += normal(range(20), 1)
time: {steps: 2}
outputs: {v: v, first: {value: 'v[1]', at: [1, 2]}}
derived:
  ratio: mean(v) / sd(v)
  alone: mean(v[7]) / sd(v[7])
  links: '[corr(v[i], first[0]) for i in range(2)]'
  growth: diff(mean(first))
  best: max(mean(v))
)",
                                 4000);
  REQUIRE(result.derived.size() == 25);
  CHECK(result.derived[7].name == "ratio[7]");
  CHECK(result.derived[7].estimate.mean == result.derived[20].estimate.mean);
  CHECK(result.derived[7].estimate.ci == result.derived[20].estimate.ci);
  for (std::size_t i = 21; const double truth : {0.0, std::sqrt(0.5), 1.0, 38.0}) {
    const Estimate& e = result.derived[i++].estimate;
    CHECK(std::abs(e.mean - truth) < 5 * e.standard_error);
  }
}

TEST_CASE("the intervals of derived quantiles and tail means cover, and are not much too wide", "[slow]") {
  const Model model = read_model_text(R"(
inputs: {x: exponential(rate=1)}
outputs: {x: x, near: x + 1}
derived:
  capital: quantile(x, 0.9) - mean(x)
  excess: tail_mean(x, 0.9) - quantile(x, 0.9)
  spread: quantile(near, 0.8) - quantile(x, 0.75)
)");
  const std::vector<double> truths = {std::log(10) - 1, 1, 1 + std::log(1.25)};
  constexpr int kRuns = 150;
  std::vector<int> hits(truths.size());
  std::vector<double> squares(truths.size());
  for (std::uint64_t seed = 0; seed < kRuns; ++seed) {
    const Result result =
        run(model, {.paths = 4000, .seed = seed, .backend = "cpu", .threads = 1, .keeps_plot_data = false});
    for (std::size_t i = 0; i < truths.size(); ++i) {
      const Estimate& e = result.derived[i].estimate;
      hits[i] += e.ci[0] <= truths[i] && truths[i] <= e.ci[1] ? 1 : 0;
      squares[i] += std::pow((e.mean - truths[i]) / e.standard_error, 2) / kRuns;
    }
  }
  for (std::size_t i = 0; i < truths.size(); ++i) {
    CAPTURE(i, hits[i], squares[i]);
    CHECK(hits[i] >= 135);
    CHECK((squares[i] > 0.45 && squares[i] < 1.8));
  }
}

TEST_CASE("a point of a sweep has the derived quantile of a single run") {
  const std::string text = "parameters: {s: 2}\noutputs: {x: s*normal()}\nderived: {d: 'quantile(x, 0.9) - mean(x)'}\n";
  const SweepResult sweep =
      run_sweep(read_model_text(text + "sweep: {grid: {s: [2]}}"), {.paths = 2000, .backend = "cpu"});
  CHECK(sweep.points.fetch(0)->result.derived.at(0).estimate.ci == run_text(text, 2000).derived[0].estimate.ci);
}

TEST_CASE("a derived quantile has its step error removed") {
  const Result result = run_text(R"(
state: {X: 1}
sde: {dX: -2*X*dt + dW}
time: {end: 1, steps: 4}
outputs: {X: X}
derived: {reach: 'quantile(X, 0.9) - mean(X)'}
run: {method: euler}
)",
                                 50'000);
  const Estimate& e = result.derived[0].estimate;
  CHECK(e.step_error > 0);
  CHECK(e.standard_error < 0.015);  // Four bare steps are 0.1 too high.
  CHECK(std::abs(e.mean - 1.2815515655446004 * std::sqrt(-std::expm1(-4.0) / 4)) < 4 * e.standard_error);
}

TEST_CASE("a run warns of each table that its paths read past its ends") {
  const std::string tables = R"(
parameters: {reach: 1}
tables:
  rare: {x: [-4, 4], y: [0, 1]}
  inside: {x: [0, 1], y: [0, 1]}
  said: {x: [0, 0.5], y: [0, 1], beyond: constant}
inputs: {u: uniform()}
)";
  const Result result = run_text(
      tables + "outputs: {y: rare(normal()) + inside(u) + said(u) + (inside(u + 1) if u > 2 else 0)}", 200'000);
  CHECK(warns(result, "table 'rare' is read past its ends"));
  CHECK_FALSE(warns(result, "table 'inside'"));
  CHECK_FALSE(warns(result, "table 'said'"));
  CHECK(warns(run_text(tables + "outputs: {y: inside(2)}", 10), "table 'inside'"));
  const Model sweep = read_model_text(tables + "outputs: {y: inside(reach*u)}\nsweep: {grid: {reach: [1, 2]}}");
  CHECK(run_sweep(sweep, {.paths = 100, .backend = "cpu"}).warnings.size() == 1);
}

TEST_CASE("dates that are only listed are no discrete time") {
  const Model model = read_model_text("state: {x: 1}\nstep: x += x*dt\ntime: {points: [1, 2]}\noutputs: {x: x}");
  const Result result = run(model, {.paths = 2, .backend = "cpu", .step_bias = true});
  CHECK(result.outputs[0].details[0].step_bias.value().gap.mean == 1.5 * 1.5 * 1.5 * 1.5 - 4);
}

}  // namespace mcsim
