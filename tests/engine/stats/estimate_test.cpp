#include "engine/stats/estimate.hpp"

#include <cmath>
#include <limits>

#include "tests/support/catch.hpp"

namespace mcsim {
namespace {

Moments moments_of(const std::vector<double>& values) {
  Moments moments;
  for (const double x : values) moments.add(x);
  return moments;
}

Estimate estimate_of(const std::vector<double>& values) { return Estimator(0.95)(moments_of(values)); }

Estimate estimate_of_hits(std::uint64_t hits, std::uint64_t count) {
  Moments moments{.count = count, .min = hits == count ? 1.0 : 0.0, .max = hits > 0 ? 1.0 : 0.0};
  moments.sum.add_scaled(hits, 0);
  moments.squares = moments.sum;
  return Estimator(0.95)(moments);
}

bool is_close(double x, double truth, double tolerance = 4e-16) {
  return std::abs(x - truth) <= tolerance * std::abs(truth);
}

TEST_CASE("totals leave out NaNs, and merge to the totals of all") {
  Totals left{.paths = 3, .steps = 3, .failed_paths = 1, .first_failed = 9, .columns = {moments_of({2, NAN})}};
  left.merge({.paths = 2,
              .steps = 4,
              .failed_paths = 1,
              .first_failed = 4,
              .columns = {moments_of({-0.0})},
              .tallies = {{{1, 2}}}});
  left.merge({});
  CHECK(left == Totals{5, 7, 2, 4, {moments_of({0, 2})}, {{{1, 2}}}});
  CHECK_FALSE(std::signbit(left.columns[0].min));
}

TEST_CASE("the variance does not cancel") {
  const Estimate offset = estimate_of({1e15 - 1, 1e15, 1e15 + 1});
  CHECK(offset.mean == 1e15);
  CHECK(offset.sd == 1);
  const Estimate constant = estimate_of(std::vector(1003, 0.2345));
  CHECK(constant.mean == 0.2345);
  CHECK(constant.sd == 0);
  CHECK(constant.ci == std::array{0.2345, 0.2345});
}

TEST_CASE("the sd is right where the variance is no double") {
  for (const double unit : {0x1p1020, 0x1p-1070, -0x1p-601}) {
    const Estimate estimate = estimate_of({5 * unit, 6 * unit, 7 * unit});
    CHECK(estimate.mean == 6 * unit);
    CHECK(estimate.sd == std::abs(unit));
  }
}

TEST_CASE("the mean is rounded once") {
  // The sum is 3 + 3 * 2^-53 + 2^-200: rounded first, it would give a mean that ties, or is an ULP off.
  CHECK(estimate_of({3, 3 * 0x1p-53, 0x1p-200}).mean == 1 + 0x1p-52);
  CHECK(estimate_of({3, 3 * 0x1p-53, -0x1p-200}).mean == 1);
  CHECK(estimate_of({-1, 0, 0}).mean == -1.0 / 3);
}

TEST_CASE("the interval is Student's") {
  // With one degree of freedom the quantile is tan(pi (p - 1/2)), and with two it is a * sqrt(2 / (1 - a^2)).
  const Estimate two = estimate_of({1, 3});
  CHECK(two.standard_error == 1);
  CHECK(is_close(two.ci[1] - 2, std::tan(M_PI * 0.475), 1e-12));
  const Estimate three = Estimator(0.99)(moments_of({-1, 0, 1}));
  CHECK(is_close(-three.ci[0], 0.99 * std::sqrt(2 / (1 - 0.99 * 0.99) / 3), 1e-12));

  Moments many = moments_of({-1, 1});
  for (int doubling = 0; doubling < 47; ++doubling) many.merge(Moments(many));
  const Estimate large = Estimator(0.95)(many);
  CHECK(is_close(large.ci[1] / large.standard_error, 1.959963984540054, 1e-12));
}

TEST_CASE("no hits is not certainty") {
  const Estimate none = estimate_of_hits(0, 1'000'000);
  CHECK(none.ci[0] == 0);
  CHECK(none.ci[1] > 3.68e-6);  // -ln(0.025) / n, the exact bound
  CHECK(none.ci[1] < 5e-6);
  CHECK(estimate_of_hits(20, 20).ci[1] == 1);
  CHECK(estimate_of_hits(20, 20).ci[0] < 0.85);
  CHECK(estimate_of({0, 0, 0, 0.5, 1}).ci[0] < 0);  // not binary
}

TEST_CASE("the binomial interval holds rare and common truths") {
  constexpr int kCount = 200;
  std::vector<Estimate> estimates;
  for (int hits = 0; hits <= kCount; ++hits) estimates.push_back(estimate_of_hits(hits, kCount));
  for (int i = 0; i < 120; ++i) {
    const double p = 0.9 * std::pow(0.93, i);
    double coverage = 0;
    double chance = std::pow(1 - p, kCount);
    for (int hits = 0; hits <= kCount; ++hits) {
      if (estimates[hits].ci[0] <= p && p <= estimates[hits].ci[1]) coverage += chance;
      chance *= p / (1 - p) * (kCount - hits) / (hits + 1);
    }
    CHECK(coverage > 0.949);
    if (p > 0.1) CHECK(coverage < 0.975);
  }
}

TEST_CASE("numbers that do not exist are NaNs") {
  const Estimate none = estimate_of({});
  CHECK((std::isnan(none.mean) && std::isnan(none.min) && std::isnan(none.max) && std::isnan(none.ci[0])));
  const Estimate one = estimate_of({4});
  CHECK((one.mean == 4 && one.min == 4));
  CHECK((std::isnan(one.sd) && std::isnan(one.standard_error) && std::isnan(one.ci[1])));
}

TEST_CASE("a tally's error comes from its batches, whatever their sizes") {
  const std::uint64_t paths = GENERATE(3, 7, 63, 64, 65, 1001);
  constexpr double kScale = 0x1p56;
  TallySums tally{std::vector<Int128>(std::size_t{3} * kTallyBatches)};
  const std::array parts{&tally};
  std::array<double, kTallyBatches> sums{};
  std::array<double, kTallyBatches> sizes{};
  double total = 0;
  for (std::uint64_t path = 0; path < paths; ++path) {
    const std::size_t batch = path / 2 % kTallyBatches;
    const double weight = static_cast<double>(path * path % 11) - 7;
    tally.sums[3 * batch] += static_cast<Int128>(weight * kScale);
    tally.sums[3 * batch + 1] += static_cast<Int128>(0.3 * kScale);
    sums[batch] += weight;
    sizes[batch] += 1;
    total += weight;
  }
  const auto n = static_cast<double>(paths);
  double scatter = 0;
  int batches = 0;
  for (; batches < kTallyBatches && sizes[batches] > 0; ++batches) {
    scatter += sizes[batches] * std::pow(sums[batches] / sizes[batches] - total / n, 2);
  }
  const TallyEstimate estimate = estimate_tally(parts, 3, kScale, tally_batch_sizes(paths), paths);
  CHECK(estimate.mean == std::vector{total / n, 0.3, 0.0});
  CHECK(is_close(estimate.standard_error[0], std::sqrt(scatter / (batches - 1) / n), 1e-13));
  CHECK(estimate.standard_error[1] == 0);
  CHECK(estimate_tally(parts, 3, kScale, tally_batch_sizes(paths), paths - 1).mean[0] == total / (n - 1));
}

TEST_CASE("a tally of one batch has no error, and one of no paths no mean") {
  const TallySums none;
  const std::array parts{&none};
  CHECK(std::isnan(estimate_tally(parts, 1, 1, tally_batch_sizes(2), 2).standard_error[0]));
  CHECK(estimate_tally(parts, 1, 1, tally_batch_sizes(2), 2).mean[0] == 0);
  CHECK(std::isnan(estimate_tally(parts, 1, 1, tally_batch_sizes(9), 0).mean[0]));
}

}  // namespace
}  // namespace mcsim
