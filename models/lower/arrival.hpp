// What follows the motion over a piece of a grid's step.
#pragma once

#include "models/lower/instant.hpp"

namespace mcsim {

/// Emits the model's `step`, if it has one.
void run_step(Lowering& lowering, const Clock& clock, bool is_every_time);

/// Emits the `step` that stands beside equations, the instant, the observers and the series. The Flag says whether the
/// piece has ended its step.
void arrive(Lowering& lowering, Instant& instant, ir::Value ends_step);

}  // namespace mcsim
