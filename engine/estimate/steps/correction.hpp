// Turns the estimates of a run on one grid into those of the continuous model.
#pragma once

#include "engine/estimate/steps/gaps.hpp"

namespace mcsim {

/// A level's pairs of grids, and what they have shown.
struct MeasuredLevel {
  const RunPlan& plan;
  const RunTotals& totals;
  const LevelGaps& gaps;
};

/// Adds the gaps to each estimate, and their errors to its own. The levels follow the run's grid, from the coarsest on.
/// With none, the steps were exact. `plain` is the model on its own steps, which the run has halved `base` times.
void correct_for_steps(Result& result, const Model& model, const LoweredModel& plain, int base,
                       std::span<const MeasuredLevel> levels);

}  // namespace mcsim
