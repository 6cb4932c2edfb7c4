// Tells a step that blows up from a model that fails.
#pragma once

#include "engine/run/simulation.hpp"

namespace mcsim {

/// Runs a path that has failed again, on the same Brownian paths with ever shorter steps. Gives the level from which it
/// no longer fails, or nothing if the fault is the model's own. `path` is as the user counts.
std::optional<int> level_that_mends(const RunContext& context, ExperimentOptions design, const Numbering& numbering,
                                    std::uint64_t path);

}  // namespace mcsim
