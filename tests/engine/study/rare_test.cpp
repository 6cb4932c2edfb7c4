#include <fmt/core.h>

#include <cmath>
#include <numeric>
#include <string>

#include "engine/store/stored_learnt.hpp"
#include "engine/study/learning/learning_run.hpp"
#include "models/estimators/experiment.hpp"
#include "models/ir/optimise.hpp"
#include "models/ir/verify.hpp"
#include "rng/math.hpp"
#include "tests/engine/study/support.hpp"

namespace mcsim {
namespace {

/// A right estimate is this many standard errors off once in 15,000.
constexpr double kRareErrors = 4;

double normal_tail(double z) { return rng::norm_cdf(-z); }

Result run_rare(const std::string& model, const std::string& event, const std::string& rare = "p") {
  return run_text(
      fmt::format("{}\noutputs:\n  p: {{value: \"{}\", precision: {{rel: 0.1}}}}\nrare: {}", model, event, rare));
}

void check_near(const Estimate& e, double truth) {
  CAPTURE(e.mean, e.standard_error, truth);
  CHECK(std::abs(e.mean - truth) <= kRareErrors * e.standard_error);
}

void check_chance(const Result& result, double truth, RareMethod method) {
  check_near(result.outputs[0].estimates[0], truth);
  CHECK(result.status == Status::Complete);
  CHECK(result.rare.value().method == method);
  CHECK(result.rare.value().gain > 100);
}

/// The whole width of an interval is about four standard errors.
void check_level(const LevelEstimate& e, double truth, double most_width) {
  CAPTURE(e.p, e.value, e.ci[0], e.ci[1], truth);
  CHECK(std::abs(e.value - truth) <= e.ci[1] - e.ci[0]);
  CHECK(e.ci[1] - e.ci[0] <= most_width);
}

constexpr const char* kTwoNormals = "inputs: {x: normal(), y: normal()}";
constexpr const char* kDownhillWalk =
    "state: {x: 1, won: 0}\nstep: |\n  x += 1 if uniform() < 0.2 else -1\n"
    "  if x == 14: won = 1\n  if x == 0 or x == 14: stop";

}  // namespace

TEST_CASE("the progress of a static event comes from its expression") {
  const auto [event, chance] = GENERATE(table<std::string, double>({
      {"x > 5.5", normal_tail(5.5)},
      {"not x < 5.5", normal_tail(5.5)},
      {"1 - (x > -5.5)", normal_tail(5.5)},
      {"x > 4 and y < -4", normal_tail(4) * normal_tail(4)},
      {"any([x, y] > 5.5)", 2 * normal_tail(5.5)},
      {"5.5 < x < 5.6", normal_tail(5.5) - normal_tail(5.6)},
      {"round(x) == 6", normal_tail(5.5) - normal_tail(6.5)},
      {"0 if x < 5.5 else 3", 3 * normal_tail(5.5)},
      {"2*max(x - 5.5, 0)", 2 * (std::exp(-5.5 * 5.5 / 2) / std::sqrt(2 * M_PI) - 5.5 * normal_tail(5.5))},
      {"normal() + normal() > 8", normal_tail(8 / std::sqrt(2))},
      {"exponential(rate=1) > 20", std::exp(-20)},
  }));
  CAPTURE(event);
  check_chance(run_rare(kTwoNormals, event), chance, RareMethod::ImportanceSampling);
}

TEST_CASE("draws that reject are tilted too, and a bare Bernoulli draw is its own progress") {
  const char* copula =
      "inputs: {a: uniform(), b: uniform(), z: uniform()}\n"
      "correlation: [{of: [a, b], matrix: 0.5, copula: t, df: 4}]";
  check_chance(run_rare(copula, "a < 1e-8 or z < 1e-9"), 1.1e-8, RareMethod::ImportanceSampling);
  check_chance(run_rare("state: {n: 0}\nstep: n += poisson(0.5)\ntime: {steps: 2}", "n == 11"), std::exp(-1) / 39916800,
               RareMethod::ImportanceSampling);
  check_chance(run_rare("inputs: {f: bernoulli(1e-9)}", "f"), 1e-9, RareMethod::ImportanceSampling);
}

TEST_CASE("a weighted quantile is placed within its bin, even where its error is far smaller", "[slow]") {
  const Result result = run_text(
      "inputs: {x: \"normal(3.5, 1)\"}\nweight: exp(6.125 - 3.5*x)\n"
      "outputs: {x: {value: x, quantiles: [0.9999]}}\nrun: {sampling: sobol}",
      1 << 21);
  check_level(result.outputs[0].details[0].quantiles[0], -rng::norm_ppf(1e-4), 2e-4);
}

TEST_CASE("a stored steering reads back as it was") {
  Learnt learnt = *with_learning(read_model("tests/splits/rare_copies.yaml"), {.backend = "cpu"}).learnt, again;
  Archive written;
  written.value(learnt);
  Archive(written.text(), "stored").value(again);
  CHECK(again.steering.splitting.depths.size() > 10);
  CHECK(again.steering == learnt.steering);
}

TEST_CASE("an event with many twin regions is found in all of them", "[slow]") {
  check_chance(run_rare("inputs:\n  x: normal(zeros(30), 1)", "max(x) > 6"), 30 * normal_tail(6),
               RareMethod::ImportanceSampling);
}

TEST_CASE("copies of a path reach a state, a flag and a long survival", "[slow]") {
  const double gamblers_ruin = 3 / (std::pow(4, 14) - 1);
  for (const char* event : {"x == 14", "won", "ever(x >= 14)", "path_max(x) > 13"}) {
    CAPTURE(event);
    check_chance(run_rare(kDownhillWalk, event), gamblers_ruin, RareMethod::Splitting);
  }
  const char* tosses =
      "state: {x: 0, dead: 0}\nstep: |\n  x = normal()\n  if x > 0:\n    dead = 1\n    stop\ntime: {steps: 26}";
  check_chance(run_rare(tosses, "not dead"), std::pow(0.5, 26), RareMethod::Splitting);
}

TEST_CASE("one draw that passes every knot is not missed", "[slow]") {
  const char* leaps = "state: {x: 0}\nstep: x = exponential(rate=1)\ntime: {steps: 10}";
  check_chance(run_rare(leaps, "ever(x > 22)"), 10 * std::exp(-22), RareMethod::Splitting);
}

TEST_CASE("the step error is removed on the rare paths", "[slow]") {
  // Euler's four steps give x the variance 1/3 and the chance 1e-7. The right variance is a quarter of 1 - exp(-4).
  const std::string model = "state: {x: 0}\nsde: {dx: -2*x*dt + dW}\ntime: {end: 1, steps: 4}\nrun: {method: euler";
  const double truth = normal_tail(3 / std::sqrt((1 - std::exp(-4)) / 4));
  const Result result = run_rare(model + "}", "x > 3");
  check_chance(result, truth, RareMethod::ImportanceSampling);
  CHECK(result.outputs[0].estimates[0].step_error > 0);
  CHECK(run_rare(model + ", refine: false}", "x > 3").outputs[0].estimates[0].mean > 10 * truth);
}

TEST_CASE("under rare, the other outputs, ratios, derived values, series and tallies are unbiased") {
  const Result tilted = run_text(std::string(kTwoNormals) + R"(
outputs:
  p: x > 5
  square: x^2
  fixed: 7
  beyond: {value: x, given: x > 5}
derived: {spread: var(square)}
rare: p)",
                                 50'000);
  check_near(tilted.outputs[1].estimates[0], 1);
  CHECK(tilted.outputs[1].estimates[0].sd == Approx(std::sqrt(2)).epsilon(0.1));
  CHECK(tilted.outputs[2].estimates[0].mean == 7);
  check_near(tilted.outputs[3].estimates[0], std::exp(-12.5) / std::sqrt(2 * M_PI) / normal_tail(5));
  check_near(tilted.derived[0].estimate, 2);

  const Result split = run_text(R"(state: {x: 0}
tallies: {steps: {range: [0, 1], bins: 1}}
step: x += normal(); tally(steps, 0.5)
time: {steps: 8}
outputs:
  p: ever(x > 13)
  square: {value: x^2, at: [3, 8]}
rare: p)",
                                8'000);
  REQUIRE(split.rare.value().method == RareMethod::Splitting);
  check_near(split.outputs[1].estimates[0], 3);
  check_near(split.outputs[1].estimates[1], 8);
  check_near({.mean = split.tallies[0].mean[0], .standard_error = split.tallies[0].standard_error[0]}, 8);
}

TEST_CASE("far quantiles, tail means and histograms are weighted, on either side") {
  const double side = GENERATE(1.0, -1.0), z = -rng::norm_ppf(1e-7);
  const Result result = run_text(fmt::format(R"({}
outputs:
  p: {{value: x, quantiles: [{}, 0.9], {}: [{}], histogram: {{range: [-7, 7], bins: 14}}}}
rare: p)",
                                             kTwoNormals, side > 0 ? 1 - 1e-7 : 1e-7,
                                             side > 0 ? "tail_means" : "lower_tail_means", side > 0 ? 1 - 1e-7 : 1e-7),
                                 50'000);
  const Details& details = result.outputs[0].details[0];
  check_level(details.quantiles[0], side * z, 0.02);
  check_level(details.quantiles[1], rng::norm_ppf(0.9), 0.2);
  check_level((side > 0 ? details.tail_means : details.lower_tail_means)[0],
              side * std::exp(-z * z / 2) / std::sqrt(2 * M_PI) / 1e-7, 0.02);
  const HistogramResult& histogram = details.histogram.value();
  const std::size_t bin = side > 0 ? 12 : 1;
  check_near({.mean = histogram.counts[bin], .standard_error = histogram.standard_errors[bin]},
             50'000 * (normal_tail(5) - normal_tail(6)));
}

TEST_CASE("a weight of the user's is not normalised, and counts in tails and tallies") {
  const Result result = run_text(fmt::format(R"(state: {{x: 0}}
tallies: {{where: {{range: [3, 9], bins: 1}}}}
step: x = normal(3, 1); tally(where, x)
time: {{steps: 1}}
weight: 2*exp(4.5 - 3*x)
outputs:
  beyond: x > 3
  x: {{value: x, quantiles: [0.998]}}
run: {{sampling: {}}})",
                                             GENERATE("random", "antithetic")),
                                 40'000);
  check_near(result.outputs[0].estimates[0], 2 * normal_tail(3));
  check_level(result.outputs[1].details[0].quantiles[0], -rng::norm_ppf(0.001), 0.03);
  CHECK(result.tallies[0].mean[0] == Approx(result.outputs[0].estimates[0].mean).epsilon(1e-9));
}

TEST_CASE("contributions of a long vector add up, with no rare event") {
  const Result result = run_text(R"(inputs:
  x: normal(0, 1 + (range(200) == 0)*9)
outputs:
  loss: {value: sum(x), tail_means: [0.95], contributions: x, precision: {rel: 0.01, of: tails}}
run: {paths: 3e4})");
  const LevelEstimate& tail = result.outputs[0].details[0].tail_means[0];
  const double whole = std::sqrt(299.0) * 2.0627128;
  check_level(tail, whole, 0.04 * whole);
  REQUIRE(tail.contributions.size() == 200);
  check_level({.value = tail.contributions[0].value, .ci = tail.contributions[0].ci}, whole * 100 / 299, 1.5);
  const auto add = [](double sum, const Contribution& part) { return sum + part.value; };
  CHECK(std::accumulate(tail.contributions.begin(), tail.contributions.end(), 0.0, add) ==
        Approx(tail.value).epsilon(1e-12));
}

TEST_CASE("an event that is never found has no standard error, and says how far the search came") {
  const Result result = run_rare("inputs: {u: uniform()}", "u > 2");
  CHECK(result.status == Status::NotConverged);
  CHECK(std::isnan(result.outputs[0].estimates[0].standard_error));
  CHECK(warns(result, "it came to a progress of -1"));
}

TEST_CASE("a failure counts only where its weight does") {
  CHECK(run_rare(kTwoNormals, "y > 2 + sqrt(10 + x)").status == Status::Complete);
  CHECK_THROWS_WITH(run_rare(kTwoNormals, "y > 4 + sqrt(3 + x)"), Catch::Contains("sqrt("));
}

TEST_CASE("too few hits bring the line to add") {
  CHECK(warns(run_text("inputs: {x: normal()}\noutputs: {fails: x > 6}", 1000), "add the line 'rare: fails'"));
}

TEST_CASE("what cannot be steered is refused, with the reason") {
  const auto [rest, reason] = GENERATE(table<std::string, std::string>({
      {"outputs: {p: x > 5}\nrare: q", "unknown output 'q'"},
      {"outputs: {p: x^2}\nrare: p", "cannot tell how near"},
      {"outputs: {p: {value: x > 5, given: y > 0}}\nrare: p", "no 'at' or 'given'"},
      {"outputs: {p: x > 5}\nrare: p\nrun: {sampling: sobol}", "any sampling but random"},
      {"outputs: {p: x}\nweight: y", "not below 0"},
      {"outputs: {p: {value: x, contributions: [x]}}", "splits the 'tail_means'"},
      {"outputs: {p: {value: x, tail_means: [0.9], contributions: [x, y]}}", "do not sum"},
      {"outputs: {p: {value: x, precision: {rel: 0.1, of: tails}}}", "'of: tails' needs"},
  }));
  CHECK_THROWS_WITH(run_text(std::string(kTwoNormals) + "\n" + rest, 1000), Catch::Contains(reason));
}

TEST_CASE("steered programs keep the rules of the IR") {
  for (const char* file : {"tests/splits/rare_tails.yaml", "tests/splits/rare_copies.yaml"}) {
    const Model model = with_learning(read_model(file), {.backend = "cpu"});
    const ir::Program program = design_experiment(model, lower(model), {}).model.program;
    CHECK(ir::verify(program).value_or("").empty());
    CHECK(ir::verify(ir::optimise(program)).value_or("").empty());
  }
}

}  // namespace mcsim
