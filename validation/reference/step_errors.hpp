// How a script's results depend on the length of its sde's steps.
#pragma once

#include "validation/reference/script.hpp"

namespace mcsim::reference {

/// Tells whether Euler steps of any length give the continuous model.
bool has_exact_steps(const Script& script);

/// Tells whether something watches a Brownian path with no bridge, so that errors fall only as the root of the step.
bool has_root_errors(const Script& script);

/// Tells whether a slight change in the path may change this reading by much, as it does a barrier option.
bool can_leap(const Script& script, const Reading& reading);

/// Gives the share of this reading by which the engine's solver may be off. It is 0 with no solver.
double leeway_of(const Script& script, const Reading& reading);

}  // namespace mcsim::reference
