// Intervals hold where the sample misleads. An end that is a NaN is open.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <string>
#include <variant>

#include "engine/study/methods.hpp"
#include "models/read/read_model.hpp"
#include "tests/scenarios/files.hpp"
#include "tests/support/catch.hpp"
#include "validation/validate.hpp"

namespace mcsim::testing {
namespace {

bool holds_value(const std::array<double, 2>& ci, double truth) { return !(ci[0] > truth) && !(ci[1] < truth); }

Result result_of(const std::string& text, std::uint64_t paths, std::uint64_t seed = 0) {
  RunOptions options{.paths = paths, .backend = "cpu"};
  options.seed = seed;
  return run(read_model_text(text), options);
}

const Estimate& last_estimate(const Result& result) {
  return result.derived.empty() ? result.outputs.back().estimates[0] : result.derived.back().estimate;
}

bool is_students(const Estimate& e) { return std::abs((e.ci[1] - e.ci[0]) / (2 * 1.96 * e.standard_error) - 1) < 1e-3; }

}  // namespace

TEST_CASE("the cases that mislead have their values within their intervals", "[slow]") {
  int files = 0;
  for (const std::string& file : scenarios_under({"validation/suites/intervals"})) {
    if (!content_of(file).starts_with("# may be wide")) continue;
    const Model model = read_model(file);
    const Estimate e = run(model, {.backend = "cpu"}).outputs[0].estimates[0];
    const double truth = lower(model).outputs[0].expected[0].mean.value();
    CAPTURE(file, e.ci);
    CHECK(holds_value(e.ci, truth));
    CHECK(std::abs(e.mean - truth) > 4 * e.standard_error);  // So Student's interval would not do.
    ++files;
  }
  CHECK(files >= 6);
}

// Intervals that hold 95% of the time fall under 180 of 200 with a chance of 1e-3.
TEST_CASE("heavy tails, few paths, skewed replicates and small divisors are covered", "[stat][slow]") {
  struct Case {
    const char* text;
    std::uint64_t paths;
    double truth;
    bool fools_student = true;
  };
  for (const auto& [text, paths, truth, fools_student] : std::vector<Case>{
           {"outputs: {y: uniform()^(-1/1.1)}", 10'000, 11},
           {"outputs: {y: student_t(3)}\nderived: {d: sd(y)}", 10'000, std::sqrt(3)},
           {"inputs: {load: normal()}\noutputs: {y: {value: exp(normal()), given: load > 3.1}}", 10'000, std::exp(0.5)},
           {"outputs: {y: exp(normal())}\nrun: {sampling: sobol}", 16'384, std::exp(0.5)},
           {"outputs: {a: 'normal(1, 1)', b: 'normal(0.005, 1)'}\nderived: {d: mean(a)/mean(b)}", 10'000, 200},
           {"inputs: {z: normal()}\noutputs: {y: {value: exp(2*z), control: {value: z, mean: 0}}}", 2000, std::exp(2)},
           {"outputs: {y: exp(normal())}", 10'000, std::exp(0.5), false}}) {
    int covered = 0, by_student = 0, open = 0;
    for (std::uint64_t seed = 1; seed <= 200; ++seed) {
      const Estimate e = last_estimate(result_of(text, paths, seed));
      covered += holds_value(e.ci, truth) ? 1 : 0;
      by_student += std::abs(e.mean - truth) <= 1.96 * e.standard_error ? 1 : 0;
      open += std::isnan(e.ci[0] + e.ci[1]) ? 1 : 0;
    }
    CAPTURE(text, covered, by_student, open);
    CHECK(covered >= 180);
    CHECK((fools_student ? by_student < 180 : open == 0));
  }
}

TEST_CASE("a heavy tail's tail mean is covered", "[stat][slow]") {
  int covered = 0;
  for (std::uint64_t seed = 1; seed <= 200; ++seed) {
    const Result result = result_of("outputs: {y: {value: uniform()^(-1/1.7), tail_means: 0.99}}", 10'000, seed);
    covered += holds_value(result.outputs[0].details[0].tail_means[0].ci, std::pow(100, 1 / 1.7) * 1.7 / 0.7) ? 1 : 0;
  }
  CHECK(covered >= 180);
}

TEST_CASE("a ratio has Fieller's interval") {
  const Result result =
      result_of("outputs: {a: 'normal(1, 1)', b: 'normal(0.05, 1)'}\nderived: {d: mean(a)/mean(b)}", 10'000);
  const Estimate &a = result.outputs[0].estimates[0], &b = result.outputs[1].estimates[0];
  // At an end r, the mean of a - r b lies 1.96 of its standard errors from 0. The sample's correlation is about 0.01.
  for (const double r : result.derived[0].estimate.ci) {
    CHECK(std::abs(std::abs(a.mean - r * b.mean) / std::hypot(a.standard_error, r * b.standard_error) - 1.96) < 0.01);
  }
}

TEST_CASE("a branch that no path took widens the interval by what it could add") {
  const std::string sampling = GENERATE("random", "antithetic", "sobol");
  const auto estimate_with = [&](const char* rare) {
    return last_estimate(result_of(
        fmt::format("inputs: {{routine: 'normal(10, 1)'}}\noutputs: {{y: 'routine + {}'}}\nrun: {{sampling: {}}}", rare,
                    sampling),
        65'536));
  };
  for (const char* rare :
       {"(1e9 if normal() - normal() > 9 else 0)", "1e9*bernoulli(1e-12)", "1e9*poisson(1e-12)",
        "1e9*(categorical([0.5, 0.5 - 1e-9, 1e-9]) == 2)", "1e9*(exponential(rate=1) < 1e-12)",
        "1e9*max(bernoulli(1e-12 + zeros(40)))", "1e9*(binomial(5, 0.01) == 5)", "1e9*(poisson(0.1) >= 7)",
        "1e9*floor(abs(normal())/6)", "5e8*(1 + sign(normal() - 6))", "1e9*(randint(1, 1e9) == 123456789)",
        "1e9*(abs(uniform() - 0.4) < 1e-10)", "1e9*bernoulli(0.01)*bernoulli(0.01)*bernoulli(0.01)*bernoulli(0.01)",
        "1e9*(sum(bernoulli(0.2 + zeros(12))) == 12)",
        "1e9*(normal() > 2.5 and normal() < -2.5 and normal() > 2.5 and uniform() < 0.01)"}) {
    const Estimate e = estimate_with(rare);
    CAPTURE(sampling, rare, e.ci);
    CHECK(e.ci[0] > 9.9);
    CHECK(e.ci[1] > 3e9 / 65'536);
    CHECK(e.ci[1] < 8e9 / 65'536);
  }
  // The layer's mean is 1e12 times 1.56e-10.
  CHECK(estimate_with("1e12*max(normal() - 6, 0)").ci[1] > 166);
  CHECK(estimate_with("(1e12*(routine - 16) if routine > 16 else 0)").ci[1] > 1e6);
  CHECK(estimate_with("1e12*clamp(normal() - 6, 0, 5)").ci[1] > 166);
  CHECK(estimate_with("(1e9 if uniform() > 2 else 0)").ci[1] < 10.1);
}

TEST_CASE("a table's ramp that no path reached counts with its whole height") {
  const Estimate e = last_estimate(result_of(
      "tables: {damage: {x: [0, 6, 6.1, 99], y: [0, 0, 1e9, 1e9]}}\noutputs: {y: normal() + damage(normal())}",
      100'000));
  CHECK(std::abs(e.ci[1] / 3.69e4 - 1) < 0.01);
}

TEST_CASE("only a condition has a binomial interval, and a constant has none") {
  const Result result = result_of(
      "inputs: {z: normal()}\noutputs: {condition: z > 7, small: 1e-6*(z > 7), option: 1e6*pos(z - 7), fixed: 3}\n"
      "derived: {twice: 2*mean(small)}",
      100'000);
  const auto top = [&](std::size_t output) { return result.outputs[output].estimates[0].ci[1]; };
  CHECK(std::abs(top(0) / 4.8e-5 - 1) < 0.02);
  CHECK(std::abs(top(1) / 3.69e-11 - 1) < 0.02);
  CHECK(top(2) > 1);
  CHECK(top(3) == 3);
}

TEST_CASE("kinks and tables that no path passed count in a model with dynamics too") {
  for (const char* rare :
       {"1e9*pos(load - 160)", "damage(load)", "1e9*(load - min(load, 160))", "1e9*floor(load/160)", "0"}) {
    const Estimate e = last_estimate(result_of(
        fmt::format(
            "tables: {{damage: {{x: [0, 160, 161, 999], y: [0, 0, 1e9, 1e9]}}}}\nstate: {{x: 0}}\n"
            "step: |\n  load = normal(100, 10)\n  x += min(load, 150) + {}\ntime: {{steps: 50}}\noutputs: {{x: x}}",
            rare),
        10'000));
    CAPTURE(rare, e.ci);
    CHECK(e.ci[0] > 4990);
    CHECK((rare[0] == '0' ? is_students(e) : e.ci[1] > 3e9 / 10'000));
  }
  CHECK(last_estimate(
            result_of("state: {S: 100}\nsde: {dS: 0.2*S*dW}\ntime: {end: 1}\noutputs: {y: S + 1e9*pos(S - 300)}", 4000))
            .ci[1] > 1e6);
}

TEST_CASE("a reaction that never fired widens the interval by what one firing adds, unless it cannot fire") {
  struct Case {
    int count, pairs;
    const char* method;
  };
  // These take every way of picking: alone, from a list, from sums, from a tree, as a critical reaction, and in a leap.
  for (const auto& [count, pairs, method] :
       {Case{5, 0, "ssa"}, {5, 1, "ssa"}, {5, 50, "ssa"}, {5, 230, "ssa"}, {5, 1, "tau_leap"}, {500, 1, "tau_leap"}}) {
    for (const std::string reactant : {"A", "C"}) {
      std::string text = fmt::format("state: {{A: {}, B: 0, C: 0}}\nreactions:\n", count);
      for (int i = 0; i < std::max(pairs, 1); ++i) {
        if (pairs > 0) text += fmt::format("  in{}: {{equation: -> A, mass_action: {}/{}}}\n", i, count, pairs);
        if (i == pairs / 2) text += "  rare: {equation: " + reactant + " -> B, mass_action: 1e-12}\n";
        if (pairs > 0)
          text += fmt::format("  out{}: {{equation: A ->, {}/{}}}\n", i, pairs > 1 ? "propensity: A" : "mass_action: 1",
                              pairs);
      }
      text += fmt::format("time: {{end: 1}}\noutputs: {{y: normal() + A + 1e9*B}}\nrun: {{method: {}}}", method);
      const Estimate e = last_estimate(result_of(text, 2000));
      CAPTURE(count, pairs, method, reactant);
      CHECK(std::abs((e.ci[1] - e.mean) / (3.69e9 / 2000) - (reactant == "A" ? 1 : 0)) < 0.01);
    }
  }
}

TEST_CASE("a 0 that no draw can reach is certain") {
  CHECK(last_estimate(result_of("parameters: {p: 0}\noutputs: {y: p}", 100)).ci == std::array{0.0, 0.0});
}

TEST_CASE("an amount that the search cannot move has an open interval, and a condition a binomial one") {
  const Result result = result_of(
      "state: {x: 0, hit: 0, cost: 0}\nstep: |\n  x += normal()\n  if x > 900: hit = 1\n  if x > 900: cost = 1e9\n"
      "time: {steps: 8}\noutputs:\n  cost: cost\n  zero: 0\n  late: {value: 1000*abs(x)*(t > 4), at: [2, 8]}\n"
      "  hit: {value: hit, at: [2, 8]}\n  safe: 1 - hit\n  ever: ever(x > 900)\nderived: {twice: 2*mean(cost)}",
      4000);
  const auto ci = [&](std::size_t output) { return result.outputs[output].estimates[0].ci; };
  CHECK(std::isnan(ci(0)[1]));
  CHECK(std::isnan(result.derived[0].estimate.ci[1]));
  CHECK(ci(1) == std::array{0.0, 0.0});
  CHECK(std::abs(ci(2)[1] / (3.69 / 4000 * result.outputs[2].estimates[1].max) - 1) < 0.01);
  for (const std::size_t output : {3, 4, 5}) CHECK(std::abs((ci(output)[1] - ci(output)[0]) * 4000 - 4.8) < 0.1);
  CHECK(last_estimate(result_of("outputs: {y: normal() > 30}\nderived: {d: var(y)}", 4000)).ci[1] > 3.0 / 4000);
}

TEST_CASE("sensitivities allow for heavy tails and for branches that no path took") {
  const Result result = result_of(
      "parameters: {a: 1}\ninputs: {z: normal()}\nsensitivities: [a]\n"
      "outputs: {plain: a*z, heavy: a*uniform()^(-1/1.1), rare: a*z + 1e9*a*(z > 6), flat: a + z + 1e9*a*(z > 6)}",
      65'536);
  const auto slope = [&](std::size_t output) { return result.outputs[output].details[0].sensitivities[0].estimate; };
  CHECK(is_students(slope(0)));
  CHECK(std::isnan(slope(1).ci[1]));
  for (const std::size_t output : {2, 3}) CHECK(std::abs(slope(output).ci[1] / (3.69e9 / 65'536) - 1) < 0.01);

  const Result counted = result_of(
      "parameters: {a: 1}\nsensitivities: [a]\noutputs: {y: 'poisson(50) + a*normal() + (normal() > 9*a)'}", 100'000);
  const Estimate& e = counted.outputs[0].details[0].sensitivities[0].estimate;
  CHECK(e.ci[1] - e.ci[0] < 8 * e.standard_error);
}

TEST_CASE("paths that fail and are left out widen histograms, tallies and Sobol indices") {
  const std::string failing = "inputs: {u: uniform(), v: uniform(), root: sqrt(0.95 - u)}\nrun: {on_failure: skip}\n";
  const Result result = result_of(
      failing +
          "tallies: {where: {range: [0, 1], bins: 20}}\nstate: {x: 0}\nstep: tally(where, u, 7)\ntime: {steps: 1}\n"
          "outputs: {u: {value: u + 0*root, histogram: {range: [0, 1], bins: 20}}}",
      20'000);
  const HistogramResult& histogram = result.outputs[0].details[0].histogram.value();
  const auto count = static_cast<double>(result.paths - result.failed_paths);
  for (std::size_t bin = 0; bin < 20; ++bin) {
    CHECK(std::abs(histogram.counts[bin] - count / 20) < 2 * histogram.standard_errors[bin]);
    CHECK(std::abs(result.tallies[0].mean[bin] - 7.0 / 20) < 2 * result.tallies[0].standard_error[bin]);
  }

  const Model model = read_model_text(failing + "outputs: {y: u + v + 0*root}");
  const RunOptions options{.paths = 65'536, .backend = "cpu"};
  const auto indices = std::get<SobolIndices>(run_to_end(*make_procedure("importance", model, options)));
  const Estimate& total = indices.outputs[0].columns[0].total[0];
  CHECK(0.5 - total.mean > 4 * total.standard_error);
  CHECK(holds_value(total.ci, 0.5));
}

TEST_CASE("a precision that an unseen branch puts beyond the cap gives up at once, and says why") {
  const auto outcome = [](const char* chance, const char* precision, std::uint64_t cap) {
    return result_of(fmt::format("outputs: {{y: {{value: 'normal(100, 10) + 1e10*bernoulli({})', precision: {}}}}}",
                                 chance, precision),
                     cap);
  };
  for (const char* precision : {"{abs: 0.1}", "{rel: 0.001}"}) {
    const Result result = outcome("1e-15", precision, 100'000'000);
    CHECK(result.status == Status::NotConverged);
    CHECK(result.paths < 2'000'000);
    CHECK(result.warnings.back().find("ruling that out would need about 6.3e+10 paths") != std::string::npos);
  }
  // A few dozen hits would meet this one, so it goes on.
  CHECK(outcome("1e-15", "{rel: 0.2}", 4'000'000).paths == 4'000'000);
}

TEST_CASE("ordinary models keep Student's interval") {
  for (const char* output : {"normal()", "uniform()", "exponential(rate=1)", "max(100*exp(0.2*normal()) - 100, 0)",
                             "normal() if uniform() < 0.5 else 3", "poisson(3)", "min(exp(0.5*normal()), 1e6)"}) {
    CAPTURE(output);
    CHECK(is_students(last_estimate(result_of(fmt::format("outputs: {{y: '{}'}}", output), 1'000'000))));
  }
}

TEST_CASE("a second cluster of values is no heavy tail") {
  for (const char* text : {"use: sir", "outputs: {y: 'normal(100, 10) + bernoulli(0.01)*uniform(1e4, 1e5)'}",
                           "outputs: {y: 'normal(100, 10) + 1e4*bernoulli(0.004)'}"}) {
    for (std::uint64_t seed = 0; seed < 8; ++seed) {
      CAPTURE(text, seed);
      const Result result = result_of(text, 5000, seed);
      for (const OutputResult& output : result.outputs) {
        CHECK(std::isfinite(output.estimates.back().ci[0] + output.estimates.back().ci[1]));
      }
    }
  }
}

TEST_CASE("a branch that no path took only raises an sd") {
  const Estimate e =
      last_estimate(result_of("outputs: {y: 'normal(100, 10) + 1e9*(normal() > 6)'}\nderived: {d: sd(y)}", 100'000));
  CHECK(e.ci[0] > 9);
  CHECK(e.ci[1] > 1e6);
}

TEST_CASE("paths that fail and are left out widen the intervals of means, chances and quantiles") {
  const Result result = result_of(
      "inputs: {u: uniform(), root: sqrt(0.95 - u)}\noutputs: {u: {value: u + 0*root, quantiles: [0.5, 0.99]}, high: u "
      "> 0.9}\n"
      "derived: {d: 2*mean(u)}\nrun: {on_failure: skip}",
      100'000);
  REQUIRE(result.failed_paths > 4000);
  CHECK(holds_value(result.outputs[0].estimates[0].ci, 0.5));
  CHECK(holds_value(result.outputs[1].estimates[0].ci, 0.1));
  CHECK(holds_value(result.derived[0].estimate.ci, 1));
  CHECK(holds_value(result.outputs[0].details[0].quantiles[0].ci, 0.501));
  CHECK(std::isnan(result.outputs[0].details[0].quantiles[1].ci[1]));
}

TEST_CASE("the reference agrees on the paths that reach max_steps") {
  const std::string walk = "state: {x: 0}\nstep: |\n  x += normal()\n  if abs(x) > 4: stop\noutputs: {t: t}\n";
  const Model model = read_model_text(walk + "run: {on_failure: skip, max_steps: 20}");
  CHECK(validation::check_same_draws(model, model).verdict == validation::Verdict::Passed);
}

TEST_CASE("a precision does not stop before the paths of a default run, or 1e8 steps", "[slow]") {
  const auto paths_of = [](const std::string& text) { return run(read_model_text(text), {.backend = "cpu"}).paths; };
  CHECK(paths_of("outputs: {y: {value: normal(), precision: {abs: 0.5}}}") == 1'000'000);
  CHECK(paths_of("outputs: {y: {value: normal(), precision: {abs: 0.5}}}\nrun: {paths: 5000}") == 5000);
  CHECK(paths_of("state: {x: 0}\nstep: x += uniform()\ntime: {steps: 10000}\n"
                 "outputs: {y: {value: x, precision: {rel: 0.5}}}") == 10'000);
}

}  // namespace mcsim::testing
