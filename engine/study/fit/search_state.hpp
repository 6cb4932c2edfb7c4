// All that a fit's search knows between two iterations, which is what its checkpoint holds.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "engine/result/fit_result.hpp"
#include "engine/store/archive.hpp"
#include "engine/study/fit/measure.hpp"

namespace mcsim::fitting {

/// It is the best point so far. It has errors only if a stage has converged on it.
struct BestPoint {
  Vector x;
  Vector values;  ///< They are empty while no point has given any.
  Vector errors, data_errors;
  std::vector<int> undetermined, active_constraints;  ///< These list numbers.
};

struct SearchState {
  Vector x, widths;
  double radius = 0;
  bool uses_tangents = true, has_scanned = false;
  std::uint64_t iterations = 0;

  int stage = 0, stage_iterations = 0, failed_stages = 0;
  int refinements = 0;  ///< This stage has halved its steps so often, after a path failed.
  int repeats = 0;      ///< The last stage has been run again so often, on finer levels or with better slopes.
  Sample values, slopes;
  Vector step_doubts;            ///< They are those of the LevelPlan.
  bool is_planned = false;       ///< If not, the samples have only their paths.
  std::uint64_t last_paths = 0;  ///< The last stage is to have so many.
  bool may_grow = false;         ///< A further stage may follow that one, if the errors are large.

  std::string failure;            ///< It tells of the last point that failed.
  bool is_blocked = false;        ///< The search has not moved since then.
  bool has_stepped_back = false;  ///< A trial has failed, and not only a point of some difference.
  BestPoint best;
  BestPoint settled;                                      ///< The last stage that converged ended here.
  FitResult::Ending ending = FitResult::Ending::Stopped;  ///< It keeps this value until the search ends.

  /// A search that was stopped shows the last stage's answer, since that has errors.
  const BestPoint& answer() const {
    const bool is_sound = ending == FitResult::Ending::Converged || ending == FitResult::Ending::Stopped;
    return is_sound && !settled.x.empty() ? settled : best;
  }
};

void stored_fields(Archive& archive, SearchState& state);
void stored_fields(Archive& archive, Probe& probe);
void stored_fields(Archive& archive, Readings::Entry& entry);

}  // namespace mcsim::fitting
