#include "validation/levels.hpp"

#include <algorithm>
#include <cmath>

#include "validation/reference/law.hpp"

namespace mcsim::validation {
namespace {

double normal_factor(double confidence) {
  return reference::normal_quantile((1 - confidence) / 2, reference::Side::Above);
}

/// The greatest k for which the k-th least of n values exceeds the quantile at p with at most that chance; else 0.
std::size_t safe_rank(std::size_t n, double p, double chance) {
  std::size_t safe = 0;
  for (std::size_t unsafe = n + 1; unsafe - safe > 1;) {
    const std::size_t k = (safe + unsafe) / 2;
    const double above =
        reference::beta_tail(static_cast<double>(k), static_cast<double>(n - k + 1), p, reference::Side::Above);
    (above <= chance ? safe : unsafe) = k;
  }
  return safe;
}

double least_reaching(std::span<const double> sorted, double p) {
  if (sorted.empty()) return kMissing;
  const double rank = std::ceil(p * static_cast<double>(sorted.size()) * (1 - 0x1p-51));  // 0.07 * 100 is 7
  return sorted[static_cast<std::size_t>(rank) - 1];
}

LevelEstimate sample_quantile(std::span<const double> sorted, double p, double confidence) {
  const std::size_t n = sorted.size();
  const std::size_t low = safe_rank(n, p, (1 - confidence) / 2), high = safe_rank(n, 1 - p, (1 - confidence) / 2);
  return {p, least_reaching(sorted, p), {low > 0 ? sorted[low - 1] : kMissing, high > 0 ? sorted[n - high] : kMissing}};
}

LevelEstimate sample_tail_mean(std::span<const double> sorted, double p, bool is_upper, double confidence) {
  const double q = least_reaching(sorted, p);
  RunningSums sums;
  for (const double x : sorted) sums.add(is_upper ? q + std::max(x - q, 0.0) / (1 - p) : q - std::max(q - x, 0.0) / p);
  const Summary terms = sums.summary();
  const double half = normal_factor(confidence) * terms.sd() / std::sqrt(terms.count);
  return {p, terms.mean, {terms.mean - half, terms.mean + half}};
}

}  // namespace

Details sample_levels(std::span<const double> sorted, const Requests& requests, double confidence) {
  Details details;
  for (const double p : requests.quantiles) details.quantiles.push_back(sample_quantile(sorted, p, confidence));
  for (const double p : requests.tail_means) {
    details.tail_means.push_back(sample_tail_mean(sorted, p, true, confidence));
  }
  for (const double p : requests.lower_tail_means) {
    details.lower_tail_means.push_back(sample_tail_mean(sorted, p, false, confidence));
  }
  return details;
}

Requests requests_of(const Details& details) {
  Requests requests;
  for (const LevelEstimate& level : details.quantiles) requests.quantiles.push_back(level.p);
  for (const LevelEstimate& level : details.tail_means) requests.tail_means.push_back(level.p);
  for (const LevelEstimate& level : details.lower_tail_means) requests.lower_tail_means.push_back(level.p);
  return requests;
}

const LevelEstimate* find_level(const std::vector<LevelEstimate>& levels, double p) {
  const auto found = std::ranges::find(levels, p, &LevelEstimate::p);
  return found == levels.end() ? nullptr : &*found;
}

Margins quantile_margins(const LevelEstimate& quantile) {
  const auto distance = [&](double end) {
    return std::isnan(end) ? reference::kInfinity : std::abs(end - quantile.value);
  };
  return {distance(quantile.ci[0]), distance(quantile.ci[1])};
}

double gross_level_bias(double level, const Summary& values) {
  return std::max(values.sd(), std::abs(level - values.mean));
}

// The true quantile may be as far inward as its interval allows: a whole atom, if values are discrete. That adds at
// most the distance times the sd of the tail's indicator to the sd of pos(X - q).
std::optional<Summary> tail_summary(const LevelEstimate& tail, bool is_upper, const Details& details,
                                    const Summary& values, double confidence) {
  constexpr double kLeastInTail = 20;
  const LevelEstimate* quantile = find_level(details.quantiles, tail.p);
  const double share = is_upper ? 1 - tail.p : tail.p;
  if (!quantile || share * values.count < kLeastInTail) return std::nullopt;
  const Margins inward = quantile_margins(*quantile);
  const double error = (tail.ci[1] - tail.ci[0]) / 2 / normal_factor(confidence);
  const double sd =
      error * std::sqrt(values.count) + (is_upper ? inward.below : inward.above) * std::sqrt((1 - share) / share);
  if (!std::isfinite(sd)) return std::nullopt;
  const double q = quantile->value, extreme = q + ((is_upper ? values.max : values.min) - q) / share;
  return Summary{values.count, tail.value, square_of(sd), std::min(q, extreme), std::max(q, extreme)};
}

}  // namespace mcsim::validation
