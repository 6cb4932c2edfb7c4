// Estimates how heavy a tail is. With the index a, the chance to exceed x falls as x^-a. Under 2 there is no variance,
// and under 1 no mean.
#pragma once

#include <optional>
#include <vector>

#include "engine/estimate/intervals/specimen.hpp"
#include "engine/stats/estimate.hpp"

namespace mcsim {

/// Tells whether the most extreme value on this side stands out so far that the tail deserves a look.
bool may_be_heavy(const Estimate& e, bool upper);
inline bool may_be_heavy(const Estimate& e) { return may_be_heavy(e, true) || may_be_heavy(e, false); }

struct TailIndex {
  double index = 0;
  int values = 0;  ///< It rests on so many.

  /// Gives the factor by which that side of Student's interval must grow. It is infinite if the mean may not exist.
  double widening() const;
};

/// This is Hill's estimator (1975), on the distances from the median. Gives nothing if too few values lie on that side.
/// The values that it uses are at most `share` of those on that side.
std::optional<TailIndex> tail_index_of(std::vector<double> values, bool upper, double share = 0.5);

/// Gives the values of these columns on the run's first paths, as many as are cheap.
std::vector<std::vector<double>> values_for_tails(Job job, const std::vector<int>& columns, const Totals& counts);

}  // namespace mcsim
