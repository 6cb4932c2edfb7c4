// One step inside a trust region: Levenberg and Marquardt's for least squares, and else that of sequential quadratic
// programming. Both keep to the bounds and to the linearised constraints.
#pragma once

#include <vector>

#include "engine/study/fit/optimiser/local_model.hpp"

namespace mcsim::fitting {

struct TrustStep {
  Vector move;
  std::vector<int> sides;  ///< It is -1 or 1 where the move ends on a lower or an upper bound, and otherwise 0.
  Vector multipliers;      ///< Each constraint has one, which is 0 unless it holds the move.
  /// If not, no move in the region meets the linearised constraints, and this one comes as near as it can.
  bool is_feasible = true;
  Vector penalties;  ///< The merit weighs each constraint's violation so.
  double gain = 0;   ///< The model expects the merit to fall by this.

  /// It judges a trial of this step, and is lower for a better point.
  double merit(const Goal& goal, const Vector& values) const;
};

/// No variable moves further than the radius.
TrustStep find_step(const Goal& goal, const LocalModel& model, double radius);

}  // namespace mcsim::fitting
