// Derived values that have quantiles or tail means in them. No sum tells how those move together with other estimates,
// so that is taken from the groups of paths.
#pragma once

#include <vector>

#include "engine/estimate/intervals/allowances.hpp"
#include "engine/estimate/means.hpp"
#include "engine/estimate/tails.hpp"

namespace mcsim {

/// `allowances` may be null.
Estimate estimate_with_levels(const RunPlan& plan, const RunTotals& totals, const DerivedPlan& derived, Means& means,
                              const Allowances* allowances);

/// Gives the function of the means alone that is left when the levels have these values.
DerivedPlan with_levels_at(const DerivedPlan& derived, const std::vector<double>& levels);

}  // namespace mcsim
