// From a sketch to quantiles, tail means and histograms. A number that does not exist is a NaN.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "engine/stats/totals.hpp"

namespace mcsim {

struct SketchEstimate {
  double value = 0, standard_error = 0;
  std::array<double, 2> ci{};
  /// The samples that it rests on: those ranked beyond the quantile, in the tail that is meant, or in the shorter.
  std::uint64_t beyond = 0;
};

/// A bin holds its lower edge, and the last one its upper edge too.
struct Histogram {
  std::vector<double> edges;
  std::vector<std::uint64_t> counts;
  std::uint64_t below = 0, above = 0;
};

/// Exact counts, for the plan's edges.
Histogram histogram_of(const SketchPlan& plan, const Sketch& sketch);

/// Probabilities lie in [0, 1], and should be among those that the plan was made for. The intervals are for
/// independent paths.
class SketchReader {
 public:
  /// The moments are of the same values as the sketch.
  SketchReader(const SketchPlan& plan, const Sketch& sketch, const Moments& moments, double confidence);

  /// The least x with F(x) >= p. Its interval lies between two order statistics, and lacks an end if there are too few
  /// samples on that side. The standard error is what the interval's width implies.
  SketchEstimate quantile(double p) const;
  /// q + E[pos(X - q)] / (1 - p), where q is the quantile at p. The interval is normal.
  SketchEstimate tail_mean(double p) const;
  /// q - E[pos(q - X)] / p, likewise.
  SketchEstimate lower_tail_mean(double p) const;

 private:
  struct Cell {
    std::uint64_t before, count;
    double min, max;
    double excess;  // the mean, less min
  };

  void settle_open_end(Cell& cell, const Moments& moments);
  std::size_t cell_of(std::uint64_t rank) const;
  double ranked(const Cell& cell, double rank) const;
  double bound(std::uint64_t rank, bool upper) const;
  SketchEstimate mean_beyond(double p, bool upper) const;

  std::vector<Cell> cells_;
  std::uint64_t count_ = 0;
  bool whole_;
  double tail_, z_;
};

}  // namespace mcsim
