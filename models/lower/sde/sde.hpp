// One step of the `sde` section: the diffusion, the bridges that observers asked for, then the jumps.
#pragma once

#include "models/lower/sde/system.hpp"

namespace mcsim {

/// With `commutativity_probe`, the step also checks that Milstein's scheme applies.
void lower_sde_step(const SdeSystem& system, bool commutativity_probe);

}  // namespace mcsim
