// Quantiles, tail means, contributions and histograms of a column whose weights are summed in bins. Each error is that
// of a sum over the paths, and comes from the spread of the tallies' batches.
#pragma once

#include <array>
#include <cstddef>
#include <functional>
#include <vector>

#include "engine/estimate/tails.hpp"

namespace mcsim {

/// Its members are those of the reader of sketches in tails.cpp. A weighted chance is counted from the nearer end of
/// the distribution, since weights need not add up to 1.
class WeightedTails {
 public:
  WeightedTails(const RunPlan& plan, const RunTotals& totals, int column);

  LevelEstimate quantile(double p, double failed) const;
  LevelEstimate tail_mean(double p, bool upper) const;
  GroupedEstimate grouped_quantile(double p) const;
  GroupedEstimate grouped_tail_mean(double p, bool upper) const;
  /// Gives the share of the weight that lies above `low`, and not above `high`.
  GroupedEstimate grouped_share(double low, double high) const;
  HistogramResult histogram() const;

 private:
  using Sums = std::vector<double>;
  /// A place lies in a bin, with this share of the bin's weight below it.
  struct Cut {
    std::size_t bin = 0;
    double share = 0, value = 0;
  };

  std::array<double, 2> ends_of(std::size_t bin) const;
  double tilt_of(std::size_t bin) const;
  double doubt_in(std::size_t bin) const;
  Cut cut_at(double chance, bool upper) const;
  double weight_beyond(const Sums& sums, const Cut& cut, bool upper) const;
  double excess_beyond(const Sums& sums, const Cut& cut, bool upper) const;
  /// Gives the mean of what `sum_in` adds up in each batch.
  GroupedEstimate mean_of(const std::function<double(std::size_t batch)>& sum_in) const;
  GroupedEstimate chance_beyond(const Cut& cut, bool upper) const;
  double error_of(const GroupedEstimate& x) const;
  double half_width(const GroupedEstimate& x) const;
  std::vector<Contribution> contributions(double p, double tail_mean) const;

  const WeightedColumn& plan_;
  const std::size_t parts_;
  const bool is_weighted_;
  Estimator estimator_;
  std::vector<Sums> batches_, parts_by_batch_;
  Sums all_;
  std::vector<double> sizes_;  // They are the batches' paths, or under a `given` the weight of those that count.
  double size_ = 0, count_ = 0;
};

}  // namespace mcsim
