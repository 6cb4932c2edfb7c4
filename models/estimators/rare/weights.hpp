// The columns and the tallies that give weighted estimates.
#pragma once

#include "models/estimators/compose.hpp"
#include "models/estimators/experiment.hpp"

namespace mcsim::estimators {

/// Turns the plan of each output's column into a weighted one, and adds the tallies for its tails and contributions.
void plan_weights(const Model& model, Composition& path, Experiment& experiment);

/// Gives the path as `rare` steers it, and with the scenario's own weight on its tallies.
ir::Program steered(const Model& model, const LoweredModel& lowered);

}  // namespace mcsim::estimators
