// Plans a stage's levels from what those of the stage before did to the answer. A run's own planner serves each output,
// and an answer that hangs on small differences between outputs needs other levels than they do.
#pragma once

#include <vector>

#include "engine/study/fit/answer.hpp"

namespace mcsim::fitting {

struct LevelPlan {
  int base = 0;
  Vector shares;  ///< Each level has so many pairs for each path on the base.
  Vector doubts;  ///< Coarser levels foretell that each unknown would be in so much doubt with the first pairs alone.
  double steps_per_path = 0;  ///< It counts the pairs' share too.
  double variance = 1;        ///< It is the forecast of the answer's, over that of the stage before.
};

/// `levels` are those of `sample`, and `doubts` are from the plan that made it, if any. The new stage is to have
/// `growth` times the paths.
LevelPlan plan_levels(const Sample& sample, const std::vector<LevelShift>& levels, Vector doubts, double growth,
                      double step_order);

}  // namespace mcsim::fitting
