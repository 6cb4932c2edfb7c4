// From exact totals to means with error bars. A number that does not exist is a NaN.
#pragma once

#include <array>
#include <cstdint>
#include <limits>
#include <span>
#include <vector>

#include "engine/stats/totals.hpp"

namespace mcsim {

inline constexpr double kMissing = std::numeric_limits<double>::quiet_NaN();

struct Estimate {
  std::uint64_t count = 0;
  double mean = 0, standard_error = 0;
  std::array<double, 2> ci{};
  double sd = 0, min = 0, max = 0;
  double degrees_of_freedom = 0;  ///< of the standard error
  bool is_binary = false;         ///< every value is 0 or 1
  double step_error =
      kMissing;  ///< It is the part of the standard error that is not sampling, where steps are refined.
  double regression_error = kMissing;  ///< Likewise, conditional means leave this part.
};

class Estimator {
 public:
  explicit Estimator(double confidence) : tail_((1 - confidence) / 2) {}

  /// The mean is rounded once, and the sd and the standard error are within 1 ULP. The interval is Student's, or
  /// binomial if every value is 0 or 1. One value has no spread, and none has no mean either.
  Estimate operator()(const Moments& moments) const;

  /// mean +- Student's t times the error.
  std::array<double, 2> student_interval(double mean, double standard_error, std::uint64_t degrees_of_freedom) const;
  /// For the share of hits among `count` independent trials. Neither number need be whole.
  std::array<double, 2> binomial_interval(double hits, double count) const;

 private:
  double tail_;
};

/// For the covariance of two means, when the values come in independent clusters. If a cluster holds N values of the
/// first with the sum S, and N' of the second with the sum S', this is the sum of (S - N mean) (S' - N' mean') over the
/// clusters, divided by both counts. It is exact, and then given as its signed square root, which cannot overflow.
/// `within` holds each pair of a first and a second value that share a cluster.
double root_of_cross_spread(const Moments& first, const Moments& second, const PairSums& within);
/// The same from the moments of each cluster.
double root_of_cross_spread(std::span<const Moments> first, std::span<const Moments> second);

/// Per path, for each bin.
struct TallyEstimate {
  std::vector<double> mean, standard_error;
  /// What one path's score adds to a mean, in the bin where scores are largest. It is 0 if nothing was scored.
  double one_hit = 0;
};

/// Estimates a tally from independent batches of these sizes, in which `counted` paths did not fail. Which batches the
/// failures fell in is not known, so they add a little to the standard error. One batch gives no standard error.
/// There is one part that holds all the batches, or one for each batch.
TallyEstimate estimate_tally(std::span<const TallySums* const> parts, int size, double scale,
                             std::span<const std::uint64_t> batch_sizes, std::uint64_t counted);
/// Gives each batch's sum in each bin, by batches. The parts are as above.
std::vector<std::vector<double>> sums_by_batch(std::span<const TallySums* const> parts, int size, double scale,
                                               std::size_t batches);
/// Of the batches that the paths 0 to paths - 1 fall in.
std::vector<std::uint64_t> tally_batch_sizes(std::uint64_t paths);
/// Gives each bin that reads 0 +- 0 the error `one_hit`, or a missing one if nothing was scored.
void allow_for_empty_bins(TallyEstimate& tally);

}  // namespace mcsim
