// The suite of rare events, against exact values.
#include <algorithm>
#include <array>
#include <cmath>
#include <string>
#include <vector>

#include "engine/study/methods.hpp"
#include "models/read/read_model.hpp"
#include "tests/scenarios/files.hpp"
#include "tests/support/catch.hpp"

namespace mcsim::testing {
namespace {

struct Coverage {
  int covered = 0;
  double median_steps = 0;
};

/// Looks at the event's mean, or at the tail mean if there is one.
Coverage cover(const Model& model, int seeds) {
  const Expected known = lower(model).outputs[0].expected[0];
  const double truth = known.tail_means.empty() ? known.mean.value_or(0) : known.tail_means[0].second;
  Coverage coverage;
  std::vector<std::uint64_t> steps;
  for (int seed = 1; seed <= seeds; ++seed) {
    const Result result = run(model, {.seed = seed, .backend = "cpu", .keeps_plot_data = false});
    const OutputResult& output = result.outputs[0];
    const auto ci = known.tail_means.empty() ? output.estimates[0].ci : output.details[0].tail_means[0].ci;
    coverage.covered += result.status == Status::Complete && ci[0] <= truth && truth <= ci[1] ? 1 : 0;
    steps.push_back(result.execution.steps + result.rare.value().learning_steps);
  }
  std::ranges::sort(steps);
  coverage.median_steps = static_cast<double>(steps[steps.size() / 2]);
  return coverage;
}

bool is_static(const Model& model) { return model.state.empty(); }

}  // namespace

TEST_CASE("the contributions to a credit tail are right, and add up") {
  constexpr std::array kExact = {75.436, 136.140, 324.808};
  const LevelEstimate tail = run(read_model("validation/suites/rare/credit-tail.yaml"), {.backend = "cpu"})
                                 .outputs[0]
                                 .details[0]
                                 .tail_means[0];
  REQUIRE(tail.contributions.size() == kExact.size());
  double sum = 0;
  for (std::size_t i = 0; i < kExact.size(); ++i) {
    const auto& [value, ci] = tail.contributions[i];
    // The whole width is about four standard errors.
    CHECK(std::abs(value - kExact[i]) < ci[1] - ci[0]);
    CHECK(ci[1] - ci[0] < 0.01 * value);
    sum += value;
  }
  CHECK(sum == Approx(tail.value).epsilon(1e-12));
}

// Intervals that hold 95% of the time cover under 15 of 20 seeds with a chance of 0.03%.
TEST_CASE("an interval covers an event with several regions, or with a misleading progress", "[stat][slow]") {
  for (const char* name : {"four-modes", "misleading-gradient"}) {
    CAPTURE(name);
    const Coverage coverage = cover(read_model(std::string("validation/suites/rare/") + name + ".yaml"), 20);
    CHECK(coverage.covered >= 15);
    CHECK(coverage.median_steps <= 1e5);
  }
  // The count can fail: without its two lesser regions the chance would be 9% less, which is under two errors.
  const Model wrong = read_model_text(R"(use: validation/suites/rare/four-modes.yaml
outputs:
  fails: {value: "abs(x + y)/sqrt(2) > a + 0.1*(x - y)^2", precision: {rel: 0.03}, expect: 2.286896e-8})");
  CHECK(cover(wrong, 20).covered < 15);
}

TEST_CASE("the intervals of the static rare events cover", "[.][coverage]") {
  int covered = 0, all = 0;
  for (const std::string& file : scenarios_under({"validation/suites/rare"})) {
    const Model model = read_model(file);
    if (!is_static(model)) continue;
    const Coverage coverage = cover(model, 100);
    WARN(file << ": " << coverage.covered << " of 100, in " << coverage.median_steps << " evaluations");
    CHECK(coverage.covered >= 88);
    covered += coverage.covered;
    all += 100;
  }
  CHECK(covered >= 0.93 * all);
}

TEST_CASE("the intervals of the dynamic rare events cover", "[.][coverage]") {
  for (const std::string& file : scenarios_under({"validation/suites/rare"})) {
    const Model model = read_model(file);
    if (is_static(model)) continue;
    const Coverage coverage = cover(model, 40);
    WARN(file << ": " << coverage.covered << " of 40, in " << coverage.median_steps << " steps");
    CHECK(coverage.covered >= 34);
  }
}

}  // namespace mcsim::testing
