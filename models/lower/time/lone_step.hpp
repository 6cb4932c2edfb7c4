// A `step` with no sde beside it is the model's dynamics.
#pragma once

#include "models/lower/language/names.hpp"

namespace mcsim {

/// Tells whether two shorter runs of the statements mean the same as one long run: each change that they make must
/// depend on dt, and they must not read step_index.
bool can_split_step(const Statements& step, Names& names);

}  // namespace mcsim
