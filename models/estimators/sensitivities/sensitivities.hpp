// The `sensitivities` section. docs/sensitivities.md says which method serves where.
#pragma once

#include <functional>

#include "models/estimators/compose.hpp"
#include "models/estimators/derived.hpp"
#include "models/estimators/experiment.hpp"

namespace mcsim::estimators {

struct SensitivityGrid {
  LowerOptions options;
  /// Methods and steps are chosen on this lowering, so that two grids can have the same.
  LowerOptions surveyed;
  /// It ties a lowering's draws to those of the coarser grids.
  std::function<ir::Program(ir::Program)> follow;
};

/// Adds runs and columns to the path, and their meaning to the experiment. Throws InputError.
void plan_sensitivities(const Model& model, const SensitivityGrid& grid, Composition& path, DerivedPlanner& derived,
                        Experiment& experiment);

}  // namespace mcsim::estimators
