#include "validation/statistics.hpp"

#include <algorithm>
#include <cmath>

#include "validation/reference/law.hpp"

namespace mcsim::validation {
namespace {

using reference::Side;

constexpr Margins kNoBounds = {reference::kInfinity, reference::kInfinity};

// Wilson's score bounds, for any values. A mean that is d higher takes weight moved to the maximum, which adds
// d * (max - mean) to the variance; so the margin solves d^2 = z^2 (variance + d * (max - mean)) / count.
Margins wilson_margins(const Summary& values, double z) {
  const auto margin = [&](double reach) {
    const double half = z * z * std::fmax(reach, 0.0) / values.count / 2;
    return half + std::hypot(half, z * values.sd() / std::sqrt(values.count));
  };
  return {margin(values.mean - values.min), margin(values.max - values.mean)};
}

double farthest_deviation(const Summary& values) {
  return std::max(values.max - values.mean, values.mean - values.min);
}

/// The most by which the first distribution function is above the second.
double lead(std::span<const double> first, std::span<const double> second, double blur) {
  double most = 0;
  std::size_t j = 0;
  for (std::size_t i = 0; i < first.size(); ++i) {
    while (j < second.size() && second[j] <= first[i] + blur) ++j;
    most = std::max(most, static_cast<double>(i + 1) / static_cast<double>(first.size()) -
                              static_cast<double>(j) / static_cast<double>(second.size()));
  }
  return most;
}

}  // namespace

Summary summary_of(const Estimate& estimate) {
  return {static_cast<double>(estimate.count), estimate.mean, square_of(estimate.sd), estimate.min, estimate.max};
}

void RunningSums::add(double x) {
  if (count_++ == 0) first_ = min_ = max_ = x;
  const long double deviation = static_cast<long double>(x) - first_;
  sum_ += deviation;
  squares_ += deviation * deviation;
  min_ = std::min(min_, x);
  max_ = std::max(max_, x);
}

Summary RunningSums::summary_among(std::uint64_t count) const {
  const double none = std::nan("");
  if (count == 0) return {0, none, none, none, none};
  const long double n = count, zeros = count - count_;
  const long double sum = sum_ - zeros * first_, squares = squares_ + zeros * first_ * first_;
  return {static_cast<double>(count), static_cast<double>(first_ + sum / n),
          count > 1 ? std::max(0.0L, (squares - sum * sum / n) / (n - 1)) : none,
          zeros > 0 ? std::min(min_, 0.0) : min_, zeros > 0 ? std::max(max_, 0.0) : max_};
}

double critical_value(double degrees, double alpha) {
  return reference::student_quantile(degrees >= 1 ? std::min(degrees, 1e6) : 1, alpha / 2, Side::Above);
}

void share_range(Summary& a, Summary& b) {
  a.min = b.min = std::fmin(a.min, b.min);
  a.max = b.max = std::fmax(a.max, b.max);
}

// Newcombe (1998), method 10.
Margins difference_margins(const Margins& first, const Margins& second) {
  return {std::hypot(first.below, second.above), std::hypot(first.above, second.below)};
}

Margins share_margins(double hits, double trials, double alpha) {
  if (2 * hits > trials) {
    const Margins misses = share_margins(trials - hits, trials, alpha);
    return {misses.above, misses.below};
  }
  const double share = hits / trials;
  if (hits > 1e6) return wilson_margins({trials, share, share * (1 - share), 0, 1}, critical_value(hits, alpha));
  return {hits > 0 ? share - reference::beta_quantile(hits, trials - hits + 1, alpha / 2, Side::Below) : 0,
          reference::beta_quantile(hits + 1, trials - hits, alpha / 2, Side::Above) - share};
}

// The variance reaches (max - mean)(mean - min) only if every value is the one or the other.
std::optional<Margins> exact_margins(const Summary& values, double alpha) {
  const double n = values.count, range = values.max - values.min;
  const long double greatest_variance = static_cast<long double>(values.max - values.mean) * (values.mean - values.min);
  if (!(range > 0 && values.variance * (n - 1) / n >= greatest_variance * (1 - 1e-9))) return std::nullopt;
  const double hits = std::round(n * (values.mean - values.min) / range);
  // A lone value may be one of many that were possible.
  if (std::min(hits, n - hits) < 2 && (values.min != 0 || values.max != 1)) return std::nullopt;
  const Margins share = share_margins(hits, n, alpha);
  return Margins{share.below * range, share.above * range};
}

double mean_degrees(const Summary& values) {
  if (!(values.max > values.min)) return 0;
  return values.count * std::min(values.mean - values.min, values.max - values.mean) / (values.max - values.min);
}

// Squares have a much longer tail than the values, and their largest one says less about it: hence the 4.
double variance_degrees(const Summary& values) {
  return values.max > values.min ? values.count * std::pow(values.sd() / farthest_deviation(values), 2) / 4 : 0;
}

Margins mean_margins(const Summary& values, double degrees, double alpha) {
  if (values.count < 2) return kNoBounds;
  if (const auto exact = exact_margins(values, alpha)) return *exact;
  return score_margins(values, degrees, alpha);
}

Margins score_margins(const Summary& values, double degrees, double alpha) {
  // With no range, the degrees cannot be judged from it.
  return wilson_margins(values, critical_value(values.max > values.min ? degrees : values.count - 1, alpha));
}

Margins reported_margins(const Estimate& estimate, Summary values, double degrees, double alpha) {
  if (std::isnan(estimate.standard_error)) return kNoBounds;
  values.variance = square_of(estimate.standard_error) * values.count;
  if (!(values.max > values.min)) degrees = reference::kInfinity;
  return wilson_margins(values, critical_value(std::min(degrees, estimate.degrees_of_freedom), alpha));
}

// Terms of one sign have the typical size variance / mean, and the greatest is taken to be a few times that.
Margins weighted_margins(const Estimate& estimate, double alpha) {
  constexpr double kSpreads = 8, kTypicalTerms = 3;
  const double error = estimate.standard_error, count = static_cast<double>(estimate.count);
  if (std::isnan(error) || count < 2) return kNoBounds;
  if (error == 0) return {};
  const double spread = error * std::sqrt(count), near = kSpreads * spread;
  const double far = std::max(near, kTypicalTerms * spread * (spread / std::max(std::abs(estimate.mean), error)));
  const Summary terms = {count, 0, square_of(spread), estimate.max <= 0 ? -far : -near, estimate.min >= 0 ? far : near};
  return wilson_margins(terms, critical_value(estimate.degrees_of_freedom, alpha));
}

// The variance is the mean of the squared deviations. Their own variance is bounded by their range, and by the
// sample's fourth moment.
Margins sd_margins(const Summary& values, std::span<const double> sample, double degrees, double alpha) {
  if (values.count < 2) return kNoBounds;
  const double z = critical_value(degrees, alpha);
  // Deviations are in a unit that keeps their eighth powers in range.
  const double reach = farthest_deviation(values);
  const double unit = std::isnormal(reach) ? std::ldexp(1.0, std::ilogb(reach)) : 1;
  const double variance = std::pow(values.sd() / unit, 2), farthest = std::pow(reach / unit, 2);
  double fourth_moment = variance * farthest;
  if (sample.size() > 1) {
    RunningSums powers;
    for (const double x : sample) powers.add(std::pow((x - values.mean) / unit, 4));
    Summary fourth = powers.summary();
    fourth.max = farthest * farthest;
    fourth_moment = std::min(fourth_moment, fourth.mean + wilson_margins(fourth, z).above);
  }
  const double spread = std::max(0.0, fourth_moment - variance * variance);
  const Margins squares = wilson_margins({values.count, variance, spread, 0, farthest}, z);
  const double from_estimated_mean = z * z * variance / values.count;
  const double sd = std::sqrt(variance);
  return {unit * (sd - std::sqrt(std::max(0.0, variance - squares.below))),
          unit * (std::sqrt(variance + squares.above + from_estimated_mean) - sd)};
}

double distribution_gap(std::span<const double> first, std::span<const double> second, double blur) {
  return std::max(lead(first, second, blur), lead(second, first, blur));
}

// Smirnov's limit, with a factor e to spare for small samples. Ties only make the gap smaller.
double distribution_gap_limit(double first_count, double second_count, double alpha) {
  return std::sqrt((1 + std::log(2 / alpha)) / 2 * (1 / first_count + 1 / second_count));
}

}  // namespace mcsim::validation
