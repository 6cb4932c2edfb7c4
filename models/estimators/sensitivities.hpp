// The `sensitivities` section: for each column, a pathwise derivative where that is valid, else differences.
#pragma once

#include "models/estimators/compose.hpp"
#include "models/estimators/experiment.hpp"

namespace mcsim::estimators {

/// Adds runs and columns to the path, and their meaning to `columns`. `lowered` is lower(model, options), but its
/// program is not read. Throws InputError.
void plan_sensitivities(const Model& model, const LoweredModel& lowered, const LowerOptions& options, Composition& path,
                        std::vector<ColumnPlan>& columns);

}  // namespace mcsim::estimators
