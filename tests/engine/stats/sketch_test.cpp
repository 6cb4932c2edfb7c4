#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <random>

#include "engine/stats/sketch_estimate.hpp"
#include "rng/math.hpp"
#include "tests/support/catch.hpp"

namespace mcsim::test {
namespace {

/// A law, by its quantile function.
using QuantileFunction = std::function<double(double)>;

std::vector<double> sample_of(const QuantileFunction& law, std::size_t size, std::uint64_t seed) {
  std::mt19937_64 random(seed);
  std::vector<double> values(size);
  for (double& x : values) x = law((static_cast<double>(random() >> 12) + 0.5) * 0x1p-52);
  return values;
}

SketchReader reader_of(const SketchPlan& plan, const std::vector<double>& values) {
  Moments moments;
  for (const double x : values) moments.add(x);
  return {plan, sketch_of(plan, values), moments, 0.95};
}

/// Against the sorted sample, to this part of a standard error, and to rounding.
void check_levels(const QuantileFunction& law, const std::vector<double>& levels, int sketches, double part) {
  std::vector<double> values = sample_of(law, 100'000, 1);
  const SketchPlan plan = plan_sketch(std::span(values).first(2000), {.probabilities = levels, .sketches = sketches});
  const SketchReader reader = reader_of(plan, values);
  std::ranges::sort(values);
  for (const double p : levels) {
    CAPTURE(p, sketches);
    const auto rank = static_cast<std::size_t>(std::lround(p * 1e5));
    const double q = values[rank - 1];
    long double above = 0;
    long double below = 0;
    for (const double x : values) (x > q ? above : below) += x - q;
    const auto check = [&](const SketchEstimate& got, long double want, double rounding) {
      CHECK(std::abs(got.value - want) <= part * got.standard_error + rounding * std::abs(want));
    };
    check(reader.quantile(p), q, 0);
    check(reader.tail_mean(p), q + above / (values.size() - rank), 1e-14);
    check(reader.lower_tail_mean(p), q + below / rank, 1e-14);
    CHECK(reader.tail_mean(p).beyond == values.size() - rank);
  }
}

const std::vector<QuantileFunction> kSmoothLaws = {
    [](double u) { return u; },
    [](double u) { return rng::norm_ppf(u); },
    [](double u) { return std::exp(2 * rng::norm_ppf(u)); },
    [](double u) { return std::pow(1 - u, -0.7); },
    [](double u) { return std::pow(u, 10); },
    [](double u) { return std::max(rng::norm_ppf(u) - 1, 0.0); },
};

TEST_CASE("quantiles and tail means of discrete values are exact") {
  for (const QuantileFunction& law : std::vector<QuantileFunction>{
           [](double u) { return std::floor(-30 * std::log(u)); },
           [](double u) { return std::floor(u * 7) * 0.1; },
           [](double u) { return 100 * std::pow(1.05, std::round(3 * rng::norm_ppf(u))); },
           [](double u) { return 1e12 + std::floor(u * 50) * 0.001; },
           [](double u) { return u > 0.99985 ? 7.3 : 0; },
       }) {
    check_levels(law, {0.0001, 0.07, 0.5, 0.99, 0.9999}, 1, 0);
  }
}

TEST_CASE("an atom among continuous values is exact") {
  const auto law = [](double u) { return u < 0.3 ? u : u < 0.4 ? 0.3 : u - 0.1; };
  const std::vector<double> values = sample_of(law, 100'000, 2);
  const SketchReader reader = reader_of(plan_sketch(std::span(values).first(2000), {{0.306, 0.394}}), values);
  for (const double p : {0.306, 0.394}) CHECK(reader.quantile(p).value == 0.3);
}

TEST_CASE("other values err by under a tenth of a standard error") {
  for (std::size_t i = 0; i < kSmoothLaws.size(); ++i) {
    CAPTURE(i);
    check_levels(kSmoothLaws[i], {0.0001, 0.01, 0.5, 0.99, 0.9999}, 1, 0.1);
    check_levels(kSmoothLaws[i], {0.05, 0.5, 0.95}, 10'000, 0.1);
  }
}

TEST_CASE("the bins are fine enough for 1e10 paths, also where the pilot saw nothing") {
  // The rank within a bin of mass m is unsure by at most sqrt(n m) / 2, against a standard error of sqrt(n p (1 - p)).
  for (std::size_t i = 0; i < kSmoothLaws.size() - 1; ++i) {
    const std::vector<double> levels = {1e-6, 0.5, 0.999, 1 - 1e-6};
    const SketchPlan plan = plan_sketch(sample_of(kSmoothLaws[i], 16'000, 3), {levels});
    for (const double p : levels) {
      CAPTURE(i, p);
      const double mass = 0.02 * p * (1 - p);
      CHECK(sketch_of(plan, std::vector{kSmoothLaws[i](p - mass / 2), kSmoothLaws[i](p + mass / 2)}).bins.size() == 2);
    }
  }
}

TEST_CASE("a quantile's interval has the order statistics of the binomial tables") {
  const auto reader = [](std::size_t size) {
    std::vector<double> values(size);
    std::iota(values.begin(), values.end(), 1);
    return reader_of(plan_sketch(values, {{0.07, 0.5}}), values);
  };
  CHECK(reader(100).quantile(0.07).value == 7);  // 0.07 * 100 rounds to above 7
  CHECK(reader(100).quantile(0.5).ci == std::array{40.0, 61.0});
  CHECK(reader(10'000).quantile(0.5).ci == std::array{4902.0, 5099.0});
  CHECK(std::isnan(reader(100).quantile(0.99).ci[1]));
  CHECK(std::isnan(reader(0).tail_mean(0.5).value));
}

TEST_CASE("sketches merge, and give exact histograms") {
  std::vector<double> values = sample_of([](double u) { return std::floor(u * 14 - 1) / 10; }, 5000, 4);
  const SketchPlan plan = plan_sketch(values, {{0.5}, HistogramShape{0, 1, 10}});
  Sketch sketch = sketch_of(plan, std::span(values).first(9));
  sketch.merge(sketch_of(plan, std::span(values).subspan(9)));
  REQUIRE((sketch == sketch_of(plan, values)));
  const auto count = [&](int tenths) { return static_cast<std::uint64_t>(std::ranges::count(values, tenths / 10.0)); };
  const Histogram histogram = histogram_of(plan, sketch);
  for (int i = 0; i < 9; ++i) CHECK(histogram.counts[i] == count(i));
  CHECK(histogram.counts[9] == count(9) + count(10));
  CHECK(histogram.below == count(-1));
  CHECK(histogram.above == count(11) + count(12));
}

TEST_CASE("an automatic histogram centres whole numbers, and shows the bulk under a heavy tail") {
  const SketchGoal goal = {.histogram = HistogramShape{}};
  CHECK(plan_sketch(std::vector{1.0, 3.0}, goal).edges == std::vector{0.5, 1.5, 2.5, 3.5});
  const std::vector<double> values = sample_of(kSmoothLaws[3], 10'000, 5);
  const SketchPlan plan = plan_sketch(values, goal);
  const Histogram histogram = histogram_of(plan, sketch_of(plan, values));
  CHECK(std::ranges::max(histogram.counts) < 5000);
  CHECK(histogram.above < 500);
}

TEST_CASE("an automatic histogram is as fine and as wide at every scale") {
  for (const double scale : {1e-318, 1e-300, 1e-280, 1.0, 1e295, 3e300, 1.79e308}) {
    for (const std::optional<int> bins : {std::optional<int>(), std::optional(40)}) {
      CAPTURE(scale, bins.has_value());
      const SketchGoal goal = {{0.5}, HistogramShape{.bins = bins}};
      const std::vector<double> values = sample_of([&](double u) { return (2 * u - 1) * scale; }, 2000, 6);
      const SketchPlan plan = plan_sketch(values, goal);
      const Histogram histogram = histogram_of(plan, sketch_of(plan, values));
      CHECK(std::ranges::is_sorted(plan.edges));
      CHECK(std::isfinite(plan.edges.front() + plan.edges.back()));
      CHECK(histogram.below + histogram.above == 0);
      CHECK(std::ranges::max(histogram.counts) < 200);

      const std::vector<double> constant(3, scale);
      const SketchPlan narrow = plan_sketch(constant, goal);
      CHECK(std::ranges::max(histogram_of(narrow, sketch_of(narrow, constant)).counts) == 3);
    }
  }
}

TEST_CASE("a given range near the largest double has even bins") {
  const SketchGoal goal = {.histogram = HistogramShape{0, 0x1p1023, 4}};
  CHECK(plan_sketch(std::vector{1.0}, goal).edges == std::vector{0.0, 0x1p1021, 0x1p1022, 0x1.8p1022, 0x1p1023});
}

}  // namespace
}  // namespace mcsim::test
