// The `sensitivities` section. docs/sensitivities.md says which method serves where.
#pragma once

#include "models/estimators/compose.hpp"
#include "models/estimators/derived.hpp"
#include "models/estimators/experiment.hpp"
#include "models/estimators/sensitivities/runs.hpp"

namespace mcsim::estimators {

/// Methods and steps are chosen once, on the lowering with these options, so that two grids have the same.
class Sensitivities {
 public:
  /// Throws InputError.
  Sensitivities(const Model& model, const LowerOptions& surveyed) : models_(model, surveyed), survey_(model, models_) {}
  Sensitivities(const Sensitivities&) = delete;
  Sensitivities& operator=(const Sensitivities&) = delete;

  /// Adds runs and columns to the path, and their meaning to the experiment. Throws InputError.
  void plan(const SensitivityGrid& grid, Composition& path, DerivedPlanner& derived, Experiment& experiment) const;

 private:
  MovedModels models_;
  Survey survey_;
};

}  // namespace mcsim::estimators
