// The reference's estimates from paths that have weights. Each is the mean of one term for each path, so the summary of
// those terms gives its error.
#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <vector>

#include "engine/result/result.hpp"
#include "validation/statistics.hpp"

namespace mcsim::validation {

/// One column of the paths that count. Weights are not normalised, except under a `given`. A model with no weights has
/// weights of 1.
class WeightedSample {
 public:
  /// `rows` has all the columns of each path, and must outlive this.
  WeightedSample(const Model& model, const LoweredModel& lowered, std::span<const double> rows, int column);

  /// Leaves out each row whose number has this remainder.
  WeightedSample without(std::size_t remainder, std::size_t divisor) const;

  bool is_conditional() const { return is_conditional_; }
  /// It is of the values alone, with no weights.
  Summary values() const;
  Summary mean() const;
  Summary variance() const;
  /// Gives the share of the weight on the values from `low` up to `high`, which is left out.
  Summary share(double low, double high) const;

  /// The weight is counted from the nearer end. It is a NaN if there is too little.
  double quantile(double p) const;
  /// The interval is Woodruff's (1952), and lacks an end that lies beyond the sample.
  LevelEstimate quantile(double p, double alpha) const;
  /// Tells how many paths of equal weight the tail beyond that quantile is worth.
  double paths_beyond(double p) const;
  Summary tail_mean(double p, bool is_upper) const;
  /// Gives each element's part in the upper tail mean. The paths that tie at the quantile share what the tail lacks.
  std::vector<Summary> contributions(double p) const;

 private:
  struct Point {
    double value = 0, weight = 1;
    std::size_t row = 0;
  };

  Summary average(const std::function<double(const Point&)>& term) const;
  /// Gives the weight that a chance of 1 stands for.
  long double whole() const;
  double cut(double chance, bool from_above) const;

  std::span<const double> rows_;
  std::size_t width_, first_part_ = 0, parts_ = 0;
  bool is_conditional_ = false;
  std::vector<Point> points_;  ///< They rise in value.
};

/// Tells whether the paths' weights may have the mean 1, as a likelihood ratio does.
bool are_weights_normalised(const LoweredModel& lowered, std::span<const double> rows);

}  // namespace mcsim::validation
