// By default an estimate is of the continuous model, and its interval allows for what remains of the step error.
#include <fmt/core.h>

#include <array>
#include <cmath>
#include <map>

#include "models/read/read_model.hpp"
#include "tests/scenarios/files.hpp"
#include "tests/support/catch.hpp"
#include "validation/validate.hpp"

namespace mcsim::testing {
namespace {

double normal_cdf(double x) { return std::erfc(-x / std::sqrt(2)) / 2; }

/// Tells whether an interval is at most 5 times as wide as sampling alone makes it, or else 1e-4 of the value.
bool is_narrow(double value, const std::array<double, 2>& ci, double step_error) {
  const double width = ci[1] - ci[0];
  const double error = width / (2 * 1.96);
  return !(step_error * step_error > error * error * (1 - 1.0 / 25)) || width <= 1e-4 * std::abs(value);
}

/// Each has a smooth output, a digital one, a first passage and a quantile, whose true values are known.
struct StudiedModel {
  const char* text;
  const char* method;
  std::array<double, 4> truth;
};

std::vector<StudiedModel> studied_models() {
  // log(S) is a Brownian motion with drift m and volatility s.
  const double s = 0.4;
  const double m = 0.05 - s * s / 2;
  const double d = (std::log(0.8) - m) / s;
  const double barrier = std::log(0.7);
  const double top = std::asinh(2);
  return {{"state: {S: 1}\nsde: {dS: 0.05*S*dt + 0.4*S*dW}\n"
           "outputs: {a: pos(0.8 - S), b: S < 0.6, c: ever(S < 0.7), d: {value: S, quantiles: 0.05}}",
           "method: euler, ",
           {0.8 * normal_cdf(d) - std::exp(0.05) * normal_cdf(d - s), normal_cdf((std::log(0.6) - m) / s),
            normal_cdf((barrier - m) / s) + std::exp(2 * m * barrier / s / s) * normal_cdf((barrier + m) / s),
            std::exp(m - 1.6448536269514722 * s)}},
          // Y = sinh(t/2 + W).
          {"state: {Y: 0}\nsde: {dY: (Y/2 + 0.5*sqrt(1 + Y^2))*dt + sqrt(1 + Y^2)*dW}\n"
           "outputs: {a: Y, b: Y < 0, c: ever(Y > 2), d: {value: Y, quantiles: 0.9}}",
           "",
           {std::exp(0.5) * std::sinh(0.5), normal_cdf(-0.5),
            normal_cdf(0.5 - top) + std::exp(top) * normal_cdf(-0.5 - top), std::sinh(0.5 + 1.2815515655446004)}}};
}

/// Counts, for each of the four outputs, the seeds whose 95% interval holds the true value.
std::array<int, 4> count_covered(const StudiedModel& studied, int dates, int seeds, const char* setting = "") {
  std::array<int, 4> covered{};
  for (int seed = 1; seed <= seeds; ++seed) {
    const Model model =
        read_model_text(fmt::format("{}\ntime: {{end: 1, steps: {}, watch: always}}\nrun: {{{}{}seed: {}}}",
                                    studied.text, dates, studied.method, setting, seed));
    const Result result = run(model, {.paths = 20'000, .backend = "cpu"});
    for (std::size_t i = 0; i < covered.size(); ++i) {
      const OutputResult& output = result.outputs[i];
      const std::array<double, 2> ci = i == 3 ? output.details[0].quantiles[0].ci : output.estimates[0].ci;
      covered[i] += ci[0] <= studied.truth[i] && studied.truth[i] <= ci[1] ? 1 : 0;
    }
  }
  return covered;
}

/// Intervals that hold 95% of the time fall below `least` of `seeds` with a chance under 1e-4 for each output.
void require_coverage(std::initializer_list<int> grids, int seeds, int least) {
  for (const StudiedModel& studied : studied_models()) {
    for (const int dates : grids) {
      const std::array<int, 4> covered = count_covered(studied, dates, seeds);
      CAPTURE(studied.text, dates, covered);
      CHECK(std::ranges::min(covered) >= least);
    }
  }
}

}  // namespace

TEST_CASE("models in continuous time meet their known values, with intervals that are not much wider", "[slow]") {
  const std::vector<std::string> files = scenarios_under({"validation/suites/time", "tests/scenarios/dynamics"});
  for (const std::string& file : files) {
    CAPTURE(file);
    const Model model = read_model(file);
    const validation::EngineRun engine(model, {.backend = "cpu"});
    const validation::Checks checks = validation::check_expectations(engine, 1e-3 / static_cast<double>(files.size()));
    CHECK_FALSE(checks.empty());
    for (const validation::Check& check : checks) {
      CAPTURE(check.subject, check.observed, check.expected, check.note);
      // With no noise there is nothing for a statistical check to be sure of, but it can still fail.
      CHECK((check.verdict == validation::Verdict::Passed ||
             (check.verdict == validation::Verdict::Weak && std::abs(check.observed / check.expected - 1) < 1e-5)));
    }
    for (std::size_t i = 0; i < model.outputs.size() && file.starts_with("validation"); ++i) {
      if (!model.outputs[i].expect) continue;
      for (const Estimate& e : engine.result.outputs[i].estimates) {
        CAPTURE(i, e.mean, e.standard_error, e.step_error);
        CHECK(is_narrow(e.mean, e.ci, e.step_error));
      }
    }
  }
}

TEST_CASE("intervals cover the continuous model's values on marginal and coarse grids", "[stat][slow]") {
  require_coverage({32, 4}, 40, 31);
}

TEST_CASE("intervals cover the continuous model's values on fine, marginal and coarse grids", "[.][coverage]") {
  require_coverage({256, 32, 4}, 400, 362);
}

TEST_CASE("the study of coverage fails the bare scheme on a coarse grid", "[stat][slow]") {
  std::array<int, 4> least{40, 40, 40, 40};
  for (const StudiedModel& studied : studied_models()) {
    const std::array<int, 4> covered = count_covered(studied, 4, 40, "refine: false, ");
    for (std::size_t i = 0; i < least.size(); ++i) least[i] = std::min(least[i], covered[i]);
  }
  CAPTURE(least);
  CHECK(std::ranges::max(least) < 31);
}

TEST_CASE("tallies and derived values are of the continuous model", "[stat][slow]") {
  // The stationary law is gamma with shape 5 and scale 0.5, so P(x > b) is a Poisson sum and the variance is 1.25.
  const auto above = [](double b) {
    const double y = 2 * b;
    return std::exp(-y) * (1 + y + y * y / 2 + y * y * y / 6 + y * y * y * y / 24);
  };
  for (const bool refines : {true, false}) {
    const Model model = read_model_text(fmt::format(R"(
state: {{x: 1}}
tallies: {{h: {{range: [0, 6], bins: 6}}}}
sde: {{dx: x*(3 - pos(x))*dt + x*dW}}
events: [{{at: [10], do: 'tally(h, x)'}}]
time: {{end: 10, steps: 200}}
outputs: {{x: x}}
derived: {{v: var(x)}}
run: {{refine: {}}})",
                                                    refines));
    const Result result = run(model, {.paths = 200'000, .backend = "cpu"});
    double worst = 0;
    for (int bin = 0; bin < 6; ++bin) {
      const double miss = result.tallies[0].mean[bin] - (above(bin) - above(bin + 1));
      worst = std::max(worst, std::abs(miss) / result.tallies[0].standard_error[bin]);
    }
    const Estimate& variance = result.derived[0].estimate;
    CAPTURE(refines, worst, variance.mean);
    CHECK((worst < 5) == refines);
    CHECK((std::abs(variance.mean - 1.25) < 5 * std::min(variance.standard_error, 0.02)) == refines);
  }
}

TEST_CASE("looking at a path between its dates does not change it") {
  const std::string text = content_of("configs/autocallable.yaml");
  const std::string marker = "\noutputs:\n";
  std::string watched = text;
  watched.insert(text.find(marker) + marker.size(), "  early: {value: worst, at: [0.1]}\n");
  const auto price_of = [](const std::string& yaml, std::size_t output) {
    return run(read_model_text(yaml), {.paths = 200'000, .backend = "cpu"}).outputs[output].estimates[0];
  };
  const Estimate plain = price_of(text, 0);
  CHECK(std::abs(price_of(watched, 1).mean - plain.mean) < 5 * std::sqrt(2) * plain.standard_error);
}

}  // namespace mcsim::testing
