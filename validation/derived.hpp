// The reference's `derived` values. Their errors come from the jackknife, where the engine uses the delta method.
#pragma once

#include <span>
#include <vector>

#include "engine/result/result.hpp"

namespace mcsim::validation {

/// `rows` has all the columns of each path. A vector gives name[0], name[1], ... The estimates have no interval, and
/// few degrees of freedom if a few paths carry a variance. They have none for a variance under weights that do not
/// average 1, which then depends on the origin. Throws InputError for what it cannot follow.
std::vector<DerivedResult> jackknife_derived(const Model& model, const LoweredModel& lowered, const Derived& entry,
                                             std::span<const double> rows);

}  // namespace mcsim::validation
