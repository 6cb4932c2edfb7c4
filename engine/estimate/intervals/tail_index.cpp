#include "engine/estimate/intervals/tail_index.hpp"

#include <algorithm>
#include <functional>

#include "engine/estimate/first_values.hpp"
#include "rng/math.hpp"

namespace mcsim {
namespace {

/// The mean of this many exponentials is above this share of its due, 99 times in 100 (Wilson and Hilferty, 1931).
double least_share_of_mean(int count) {
  const double root = 1 - 1.0 / (9 * count) - 2.33 / (3 * rng::sqrt(count * 1.0));
  return root * root * root;
}

}  // namespace

bool may_be_heavy(const Estimate& e, bool upper) {
  constexpr double kFarSds = 6, kShareOfVariance = 0.02;
  const double sds = (upper ? e.max - e.mean : e.mean - e.min) / e.sd;
  return !e.is_binary && sds > kFarSds && sds * sds > kShareOfVariance * static_cast<double>(e.count);
}

// For Pareto tails, the 2.5% quantile of Student's statistic is about -(1 + 1.8 / (index - 1)), in place of -1.96.
double TailIndex::widening() const {
  constexpr int kEnoughValues = 64;
  const bool is_near_one = values >= kEnoughValues ? index < 1.2 : index * (1 + 2 / rng::sqrt(values * 1.0)) < 1;
  return is_near_one ? rng::infinity() : std::max((1 + 1.8 / (std::max(index, 1.07) - 1)) / 1.96, 1.0);
}

std::optional<TailIndex> tail_index_of(std::vector<double> values, bool upper, double share) {
  constexpr int kFewestValues = 8, kFewestBeforeGap = 4;
  // A step of so many times the mean is a gap between two clusters, such as outbreaks that die out and that spread.
  constexpr double kGap = 15;
  std::erase_if(values, [](double x) { return rng::is_nan(x); });
  if (values.empty()) return {};
  for (double& x : values) x = upper ? x : -x;
  std::ranges::sort(values, std::greater());
  const double median = values[values.size() / 2];
  const auto beyond = static_cast<int>(std::ranges::count_if(values, [&](double x) { return x > median; }));
  const int most = static_cast<int>(std::min(1.5 * rng::sqrt(static_cast<double>(values.size())), beyond * share));
  // In a Pareto tail, each rank times the step in the logarithm after it is exponential, with the mean 1 / index.
  std::vector<double> sums{0};
  for (int rank = 1; rank <= most; ++rank) {
    const double spacing = rank * rng::log((values[rank - 1] - median) / (values[rank] - median));
    if (rank > kFewestBeforeGap && spacing * (rank - 1) > kGap * sums.back()) break;
    sums.push_back(sums.back() + spacing);
  }
  int used = static_cast<int>(sums.size()) - 1;
  if (used < kFewestValues) return {};
  // Where the tail clearly thins out, its far part counts.
  for (int fewer = used / 4; fewer >= kFewestValues; fewer /= 4) {
    if (sums[fewer] / fewer < least_share_of_mean(fewer) * sums[used] / used) used = fewer;
  }
  return TailIndex{used / sums[used], used};
}

std::vector<std::vector<double>> values_for_tails(Job job, const std::vector<int>& columns, const Totals& counts) {
  constexpr std::uint64_t kMostPaths = 1 << 16, kMostValues = 1 << 22, kMostSteps = 1 << 23, kFewPaths = 1 << 10;
  const std::uint64_t steps_a_path = std::max<std::uint64_t>(counts.steps / counts.paths, 1);
  const std::uint64_t cheap = std::min({kMostPaths, kMostValues / columns.size(), kMostSteps / steps_a_path});
  const std::uint64_t paths = std::min(counts.paths, std::max(cheap, kFewPaths));
  job.skip_failures = true;
  return first_values(job, columns, [&](const Totals& first) { return first.paths == 0 ? paths : 0; });
}

}  // namespace mcsim
