// Widens Student's intervals where the sample can mislead: for skew, heavy tails, branches that no path took, and paths
// that failed. docs/intervals.md gives the rules.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "engine/estimate/intervals/specimen.hpp"
#include "engine/estimate/intervals/tail_index.hpp"
#include "engine/estimate/means.hpp"
#include "engine/result/result.hpp"
#include "engine/stats/margins.hpp"

namespace mcsim {

/// The plan, the totals and the means must outlive it. It tells the means which constants are no conditions.
class Allowances {
 public:
  Allowances(const RunPlan& plan, const RunTotals& totals, Means& means, const Specimen& specimen);

  /// `e` is the quantity's mean. A control may have taken its skew away, or turned it round.
  void widen(Estimate& e, const Quantity& quantity, bool has_control) const;
  void widen(Estimate& e, const DerivedPlan& derived) const;
  void widen(Estimate& e, const ColumnPlan::Derivative& derivative) const;
  void widen_tail_means(Details& details, const Quantity& quantity) const;
  /// These have no intervals, so their standard errors grow, for the paths that failed.
  void widen(HistogramResult& histogram, const Quantity& quantity) const;
  void widen(TallyEstimate& tally) const;

  /// Says why the quantity's interval is much wider than its standard error, or gives an empty string.
  std::string complaint(const Quantity& quantity) const;

 private:
  void find_tail_indices(const Specimen& specimen);
  void find_unseen_branches(const Specimen& specimen, const std::vector<int>& constants);
  bool is_silent(int column) const;
  void allow_for_silent_amounts(const OutputLayout& output);
  void allow_for_silent_moments();
  OutputKind kind_of(int column) const;
  double failed_paths() const;
  double tail_widening(const Quantity& quantity, bool upper) const;
  Margins shape_margins(const Quantity& quantity, const Estimate& e) const;
  Margins missing_margins(const Quantity& quantity, const Estimate& e) const;

  const RunPlan& plan_;
  const RunTotals& totals_;
  Means& means_;
  const Totals counts_;
  /// If nothing was seen in n paths, its chance may be this over n. It is 3.7 at 95%.
  const double unseen_hits_;
  const double z_;  ///< An ordinary interval reaches so many standard errors to each side.
  // The keys and places below are the first columns of the quantities.
  std::vector<Estimate> seen_;
  std::map<std::pair<int, bool>, TailIndex> tail_indices_;  // The flag stands for the upper tail.
  std::vector<Margins> unseen_reach_;
  std::set<int> silent_columns_;  // Their reach is no finding of the search.
};

}  // namespace mcsim
