// Lays out the weighted sums of each column, from a pilot of the paths as the run will steer them.
#pragma once

#include <cstdint>
#include <vector>

#include "engine/study/rare/errand.hpp"

namespace mcsim::rare {

/// The model has its steering, and no columns yet. Gives an entry for each column of the outputs.
Task<std::vector<WeightedColumn>> plan_columns(Errand& errand, const Model& model, double steps_a_unit);

}  // namespace mcsim::rare
