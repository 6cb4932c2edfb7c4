// One step of a model on a time grid: the motion over each of its pieces, and what happens where a piece ends.
#pragma once

#include "models/lower/instant.hpp"

namespace mcsim {

class ReactionJumps;

/// Emits the step, with the lowering's PathParts in their places. `reactions` is null unless they stand beside an sde.
/// If it finds that steps must be cut and the lowering's plan did not allow for that, it says so in the plan.
void lower_grid_step(Lowering& lowering, Instant& instant, const ReactionJumps* reactions);

}  // namespace mcsim
