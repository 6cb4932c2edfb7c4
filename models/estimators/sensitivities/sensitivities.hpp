// The `sensitivities` section. docs/sensitivities.md says which method serves where.
#pragma once

#include <map>
#include <memory>
#include <utility>
#include <vector>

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

  /// The windows of boundaries depend on how often a path is compared, and so on its grid.
  bool serves_other_grids() const { return !survey_.windows(); }

 private:
  MovedModels models_;
  Survey survey_;
};

/// A survey takes many pilots, so the grids of one model share that of the coarsest which is stable.
class Surveys {
 public:
  /// What it gives depends on the arguments alone, and the model must always be the same. Throws InputError.
  std::shared_ptr<const Sensitivities> for_grid(const Model& model, const LowerOptions& grid);

 private:
  std::shared_ptr<const Sensitivities> on(const Model& model, const LowerOptions& grid);
  bool is_stable(const Model& model, int refinement);

  std::vector<std::pair<LowerOptions, std::shared_ptr<const Sensitivities>>> known_;
  std::map<int, bool> are_stable_;  // The key is a refinement.
};

}  // namespace mcsim::estimators
