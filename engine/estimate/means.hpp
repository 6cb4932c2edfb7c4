// The means of an experiment's quantities, with errors that are right for the way that the paths were sampled.
#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include "engine/estimate/run_plan.hpp"
#include "engine/estimate/run_totals.hpp"
#include "engine/stats/estimate.hpp"

namespace mcsim {

struct OutputMean {
  Estimate estimate;  ///< corrected by the controls
  std::vector<double> control_coefficients;
  /// A control whose own mean lies too far from the stated one for chance has its place here, and that mean.
  std::optional<std::pair<std::size_t, Estimate>> stray_control;
  bool is_all_control = false;  ///< the control leaves only rounding unexplained
};

/// The share of the variance that the most extreme path carries: 1 / hits for rare hits, and a NaN with no spread.
double largest_share(const Estimate& estimate);
/// Whether about ten paths or fewer, which stand far from the rest, make the variance.
bool rests_on_few_paths(const Estimate& estimate);
/// Whether it is 0 on every path.
inline bool is_all_zero(const Estimate& e) {
  return e.count > 1 && e.mean == 0 && e.standard_error == 0 && !(e.sd > 0);
}

/// The plan and the totals must outlive it.
class Means {
 public:
  Means(const RunPlan& plan, const RunTotals& totals)
      : plan_(plan), totals_(totals), estimator_(plan.experiment.model.run.confidence) {}

  /// The count, sd, min and max are those of single paths.
  Estimate of(const Quantity& quantity);
  /// Of a derivative or a gap. If that is 0 on every path, it is not taken for a count of hits.
  Estimate of_change(const Quantity& quantity);
  OutputMean of(const OutputLayout& output, int column);
  /// `value` is the estimate of the output that it is a derivative of.
  Estimate of(const ColumnPlan::Derivative& derivative, const Estimate& value, bool is_certain);
  /// The error is by the delta method, and so is the interval unless it `follows_curves`.
  Estimate of(const DerivedPlan& derived, bool follows_curves = false);

  /// From now on, the quantity has no binomial interval if it is 0 on every path, or 1.
  void deny_condition(int first_column) {
    no_conditions_.insert(first_column);
    known_.clear();
  }

  /// For each group.
  std::vector<Moments> parts(const Quantity& quantity) const;
  Moments pooled(const Quantity& quantity) const;
  /// Gives, for each group that has paths, how far its sum exceeds that of as many values at this mean.
  std::vector<double> excess_by_group(const Quantity& quantity, double mean) const;
  /// Gives the means of the plan's quantities. It needs no sums of their products, which a correction lacks.
  std::vector<double> plain_means(const DerivedPlan& derived) const;

 private:
  Estimate work_out(const Quantity& quantity);
  void allow_for_bias(const DerivedPlan& correction, Estimate& e) const;
  PairSums pairs_within_units(const Quantity& first, const Quantity& second) const;
  /// The independent units or replicates that have a value.
  std::uint64_t clusters(const Quantity& quantity) const;
  double root_of_spread(const Quantity& first, const Quantity& second) const;
  /// Of the two means. Both must have an error above 0.
  double correlation(const Quantity& first, const Quantity& second) const;
  /// A term with no hits has no standard error, but an interval, which this carries through to that of `e`.
  void allow_for_unseen_hits(const DerivedPlan& derived, const std::vector<double>& means, Estimate& e);

  const RunPlan& plan_;
  const RunTotals& totals_;
  Estimator estimator_;
  std::set<int> no_conditions_;
  std::map<Quantity, Estimate> known_;  // Each takes long integers, and is asked for several times.
};

}  // namespace mcsim
