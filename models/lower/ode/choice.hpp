// Says which models the ode solver takes.
#pragma once

#include "models/syntax/model.hpp"

namespace mcsim {

/// It takes those with `method: ode`, and by default an sde with no noise. The exception is an sde that may slide along
/// a boundary, where adaptive steps would shrink without end: its drift jumps with the state, or an event is a wall.
bool uses_solver(const Model& model);

}  // namespace mcsim
