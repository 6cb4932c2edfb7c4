#include <cmath>
#include <numeric>

#include "engine/result/findings.hpp"
#include "tests/engine/study/support.hpp"

namespace mcsim {
namespace {

const Estimate& first_estimate(const Result& result) { return result.outputs[0].estimates[0]; }

/// Five standard errors: a false alarm in under 1e-6.
bool is_near(const Estimate& e, double truth) { return std::abs(e.mean - truth) < 5 * e.standard_error; }

std::string sampled(const std::string& sampling, const std::string& more = "") {
  return "\nrun: {sampling: " + sampling + more + "}";
}

constexpr const char* kEverySum = R"(
inputs: {z: normal()}
state: {x: 0}
time: {steps: 2}
step: x += normal() + z; tally(seen, x, 1)
tallies:
  seen: {range: [-1, 1], bins: 2}
outputs:
  x: {value: x*x, at: [1, 2], quantiles: [0.5], tail_means: [0.9], histogram: true, control: {value: z*z, mean: 1}}
)";

TEST_CASE("every kind of sampling gives one digest on any threads, and whole rows") {
  const std::string sampling = each_sampling();
  const Result result = run_text(kEverySum + sampled(sampling), 100'001, 1);
  CHECK(digest(result) == digest(run_text(kEverySum + sampled(sampling), 100'001, 5)));
  CHECK(result.paths == (sampling == "random" ? 100'001 : sampling == "antithetic" ? 100'002 : 100'032));
  CHECK(warns(result, "paths was raised") == (sampling != "random"));
  CHECK(first_estimate(result).count == result.paths);
  CHECK(std::abs(first_estimate(result).sd / std::sqrt(8) - 1) < 0.03);
  const HistogramResult histogram = result.outputs[0].details[1].histogram.value();
  CHECK(std::accumulate(histogram.counts.begin(), histogram.counts.end(), histogram.below + histogram.above) ==
        static_cast<double>(result.paths));
}

TEST_CASE("a run that its time limit cuts short is a shorter run") {
  const std::string sampling = each_sampling();
  Result cut = run_text(kEverySum + sampled(sampling, ", time_limit: 0.2s"), 1ULL << 36);
  CHECK(cut.status == Status::TimeLimit);
  CHECK_FALSE(cut.missed_precision);
  // A busy machine may not get as far as the first whole stage.
  if (cut.paths < 1024) return;
  cut.status = Status::Complete;
  CHECK(digest(cut) == digest(run_text(kEverySum + sampled(sampling), cut.paths)));
}

TEST_CASE("ties and large offsets leave tails and errors right") {
  const Result result = run_text(R"(
inputs: {z: normal()}
outputs:
  offset: {value: 1e12 + z*z, quantiles: [0.5], control: {value: 1e12 + abs(z), mean: 1e12 + sqrt(2/pi)}}
  even: {value: 'randint(1, 10)', tail_means: [0.85], lower_tail_means: [0.05]}
  rare: {value: 100*bernoulli(0.02), quantiles: [0.95], tail_means: [0.95]})" +
                                     sampled(each_sampling()),
                                 1 << 16);
  CHECK(std::abs(first_estimate(result).mean - 1e12 - 1) < 5 * first_estimate(result).standard_error + 5e-4);
  CHECK(std::abs(first_estimate(result).sd - std::sqrt(2)) < 0.1);
  CHECK(std::abs(result.outputs[0].details[0].quantiles[0].value - 1e12 - 0.45494) < 0.03);
  CHECK(std::abs(result.outputs[1].details[0].tail_means[0].value - 29.0 / 3) < 0.06);
  CHECK(result.outputs[1].details[0].lower_tail_means[0].value == 1);
  CHECK(result.outputs[2].details[0].quantiles[0].ci == std::array{0.0, 0.0});
  CHECK(std::abs(result.outputs[2].details[0].tail_means[0].value - 40) < 6);
}

TEST_CASE("a precision is met without much overshoot", "[slow]") {
  const Result result = run_text(
      "outputs:\n  a: {value: normal(), precision: {abs: 0.0005}}\n  b: {value: 'normal(5, 1)', precision: {rel: "
      "0.01}}");
  CHECK(result.status == Status::Complete);
  CHECK(first_estimate(result).standard_error <= 0.0005);
  CHECK(result.paths < 1.1 * 4'000'000);
  const Result other = run_text("outputs: {a: {value: exp(normal()), precision: {rel: 0.002}}}" +
                                sampled(GENERATE("antithetic", "sobol")));
  CHECK(first_estimate(other).standard_error <= 0.002 * first_estimate(other).mean);
}

TEST_CASE("0 +- 0 and a handful of hits are not precise", "[slow]") {
  const Result rare = run_text("outputs: {hit: {value: uniform() < 1e-5, precision: {abs: 0.1}}}");
  CHECK(rare.status == Status::Complete);
  CHECK(first_estimate(rare).mean * static_cast<double>(rare.paths) > 9.5);
  const Result never = run_text("outputs: {hit: {value: uniform() > 2, precision: {rel: 0.1}}}", 50'000);
  CHECK(never.status == Status::NotConverged);
  CHECK(never.paths == 50'000);
  CHECK(run_text("outputs: {c: {value: 3, precision: {rel: 0.1}}}").status == Status::Complete);
  CHECK(run_text("state: {x: 1}\ntime: {steps: 1}\nstep: x += normal()\noutputs: {x: {value: x, at: [0, 1], precision: "
                 "{abs: 0.1}}}")
            .paths == 1'000'000);
  const Result capped = run_text("outputs: {x: {value: normal(), precision: {abs: 1e-4}}}", 100'000);
  CHECK(capped.missed_precision);
  CHECK(warns(capped, "e+0"));
}

TEST_CASE("warnings tell heavy tails and few samples from sound estimates") {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"'pareto(1.5, 1)'", "tail is heavy"},
      {"'cauchy(0, 1)'", "may not exist"},
      {"normal() + 1e4*(uniform() < 2e-5)", "a few paths carry"},
      {"normal() + 1e9*(uniform() < 1e-12)", "a rare path"},
      {"'[cauchy(0, 1) for i in range(9)]'", "more of 'x'"},
      {"normal() > 4.2", "only"},
      {"normal() > 9", "on all"},
      {"normal(), quantiles: [0.99999]", "in the tail"},
      {"normal(), tail_means: [0.9999]", "in the tail"},
      {"z + normal(), control: {value: z, mean: 0.1}", "stated mean"},
      {"normal(), quantiles: [0.999], tail_means: [0.999]", ""},
      {"exponential(rate=1)", ""},
      {"'max(100*exp(0.03 + 0.2*z) - 100, 0)'", ""},
      {"z, control: {value: 2, mean: 2}", ""}};
  for (const auto& [output, warning] : cases) {
    const Result result = run_text("inputs: {z: normal()}\noutputs: {x: {value: " + output + "}}", 200'000);
    CAPTURE(output, result.warnings);
    CHECK(result.warnings.size() == (warning.empty() ? 0 : 1));
    CHECK(warns(result, warning) == !warning.empty());
  }
}

TEST_CASE("gains are those that theory gives") {
  const auto gain = [](const std::string& output, const std::string& sampling) {
    const Result result = run_text("inputs: {u: uniform()}\noutputs: {x: " + output + "}" + sampled(sampling), 1 << 17);
    CHECK(is_near(first_estimate(result), M_E - 1));
    return result.outputs[0].details[0].gain.value();
  };
  // Var(e^u) = 0.24204, Cov(e^u, u) = 0.14086 and Cov(e^u, e^(1 - u)) = -0.23421.
  CHECK(std::abs(gain("{value: exp(u), control: {value: u, mean: 0.5}}", "random") / 61.4 - 1) < 0.05);
  CHECK(std::abs(gain("exp(u)", "antithetic") / 30.9 - 1) < 0.05);
  CHECK(std::abs(gain("{value: exp(u), control: {value: u, mean: 0.5}}", "antithetic") / 30.9 - 1) < 0.05);
  CHECK(gain("exp(u)", "sobol") > 1e5);
  CHECK(gain("exp(u)", "latin_hypercube") > 1e5);
}

std::string euler_call(const std::string& steps, const std::string& more) {
  return "state: {S: 100}\nsde: {dS: 0.05*S*dt + 0.2*S*dW}\ntime: {end: 1, steps: " + steps +
         "}\noutputs:\n  call: {value: 'exp(-0.05)*max(S - 100, 0)'" + more;
}

TEST_CASE("the step's error is found, and reported when it is the larger") {
  const Model model = read_model_text(
      "state: {x: 1}\nsde: {dx: x*dt + 0.1*x*dW}\ntime: {end: 1, steps: 32}\noutputs: {x: x}\n"
      "run: {refine: false}");
  const Result result = run(model, {.paths = 20'000, .backend = "cpu", .step_bias = true});
  const StepBias bias = result.outputs[0].details[0].step_bias.value();
  CHECK(is_near(bias.gap, std::pow(1 + 1.0 / 64, 64) - std::pow(1 + 1.0 / 32, 32)));
  CHECK(std::abs(bias.error / (std::pow(1 + 1.0 / 32, 32) - M_E) - 1) < 0.03);
  CHECK(warns(result, "use more steps"));
  CHECK(run(model, {.paths = 20, .backend = "cpu", .step_bias = true}).warnings.empty());
}

TEST_CASE("multilevel meets its precision at a cost of about 1/error^2", "[slow]") {
  const auto steps_for = [](double error) {
    const Result result = run_text(
        euler_call("1", ", precision: {abs: " + std::to_string(error) + "}}\nrun: {multilevel: true, method: euler}"));
    CHECK(result.status == Status::Complete);
    CHECK(first_estimate(result).standard_error <= error);
    CHECK(result.outputs[0].details[0].remaining_bias <= error);
    CHECK(std::abs(first_estimate(result).mean - 10.450583572185565) < 6 * error);
    return static_cast<double>(result.execution.steps);
  };
  // One grid would cost 8^3 times as much.
  CHECK(std::log(steps_for(0.005) / steps_for(0.04)) / std::log(8) < 2.5);
  const Result capped = run_text(euler_call("1", ", precision: {abs: 1e-4}}\nrun: {multilevel: true}"), 50'000);
  CHECK(capped.status == Status::NotConverged);
  CHECK(capped.paths <= 50'000);
}

}  // namespace
}  // namespace mcsim
