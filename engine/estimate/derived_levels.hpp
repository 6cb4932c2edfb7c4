// Derived values that have quantiles or tail means in them. No sum tells how those move together with other estimates,
// so that is taken from the groups of paths.
#pragma once

#include <vector>

#include "engine/estimate/intervals/allowances.hpp"
#include "engine/estimate/means.hpp"
#include "engine/estimate/tails.hpp"

namespace mcsim {

/// The groups differ in size by up to four times, so 32 of them tell a spread as well as this many and one.
inline constexpr std::size_t kDegreesOfGroups = 20;

/// `allowances` may be null.
Estimate estimate_with_levels(const RunPlan& plan, const RunTotals& totals, const DerivedPlan& derived, Means& means,
                              const Allowances* allowances);

/// Gives the function of the means alone that is left when the levels have these values.
DerivedPlan with_levels_at(const DerivedPlan& derived, const std::vector<double>& levels);

}  // namespace mcsim
