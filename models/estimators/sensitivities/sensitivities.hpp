// The `sensitivities` section: for each column, a pathwise derivative where that is valid, else differences.
#pragma once

#include "models/estimators/compose.hpp"
#include "models/estimators/experiment.hpp"

namespace mcsim::estimators {

/// Adds runs and columns to the path, and their meaning to `columns`. `lowered` is lower(model, options), but its
/// program is not read. Methods and differences are chosen on the lowering `surveyed`, so that two grids can have the
/// same. Throws InputError.
void plan_sensitivities(const Model& model, const LoweredModel& lowered, const LowerOptions& options,
                        const LowerOptions& surveyed, Composition& path, std::vector<ColumnPlan>& columns);

}  // namespace mcsim::estimators
