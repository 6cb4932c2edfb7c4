// Confidence bounds that hold for skewed outputs and rare events. docs/validation.md gives the reasoning.
#pragma once

#include <cmath>
#include <cstdint>
#include <optional>
#include <span>

#include "engine/stats/estimate.hpp"
#include "engine/stats/margins.hpp"

namespace mcsim::validation {

struct Summary {
  double count = 0, mean = 0;
  long double variance = 0;  ///< in range whatever the scale of the values
  double min = 0, max = 0;

  double sd() const { return static_cast<double>(std::sqrt(variance)); }
};

inline long double square_of(long double x) { return x * x; }

Summary summary_of(const Estimate& estimate);

/// Sums in long double, about the first value so that a large mean does not cancel the variance.
class RunningSums {
 public:
  void add(double x);
  Summary summary() const { return summary_among(count_); }
  /// With zeros added to make up that count.
  Summary summary_among(std::uint64_t count) const;

 private:
  long double sum_ = 0, squares_ = 0;
  std::uint64_t count_ = 0;
  double first_ = 0, min_ = 0, max_ = 0;
};

// The truth lies within the margins below, except with probability alpha.

inline Margins widened(Margins margins, double by) { return {margins.below + by, margins.above + by}; }

/// If both are of one law, each can reach what the other did.
void share_range(Summary& a, Summary& b);

/// Student's, for both sides together.
double critical_value(double degrees, double alpha);

/// For the first estimate less the second, if they are independent.
Margins difference_margins(const Margins& first, const Margins& second);

/// Clopper and Pearson's, for the share of trials that hit.
Margins share_margins(double hits, double trials, double alpha);

/// The same for a mean, if the values are seen to be of two kinds only.
std::optional<Margins> exact_margins(const Summary& values, double alpha);

/// How many values' worth of evidence there is about the longer tail: a few for a rare event.
double mean_degrees(const Summary& values);
double variance_degrees(const Summary& values);

/// `degrees` is as above, of these values or of others from the same law.
Margins mean_margins(const Summary& values, double degrees, double alpha);
/// The same, but never exact: for a summary whose variance is only a bound.
Margins score_margins(const Summary& values, double degrees, double alpha);
/// The same, on the estimate's own standard error and degrees of freedom: for paths that are not independent.
Margins reported_margins(const Estimate& estimate, Summary values, double degrees, double alpha);
/// The same, for a mean of weighted values, whose greatest term is not known.
Margins weighted_margins(const Estimate& estimate, double alpha);
/// `sample`, some of the values, narrows the margins. It may be empty.
Margins sd_margins(const Summary& values, std::span<const double> sample, double degrees, double alpha);

/// The greatest gap between the distribution functions of two sorted samples, where values that are within `blur`
/// of each other count as equal.
double distribution_gap(std::span<const double> first, std::span<const double> second, double blur);
/// What the gap exceeds with probability alpha at most, for any law, if both samples come from it.
double distribution_gap_limit(double first_count, double second_count, double alpha);

}  // namespace mcsim::validation
