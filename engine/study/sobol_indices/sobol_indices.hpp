// Sobol indices: the share of each output's variance that each source of randomness accounts for.
#pragma once

#include <memory>

#include "engine/run/procedure.hpp"

namespace mcsim {

/// The procedure runs a short pilot that centres the outputs, and then the paths of pick_freeze().
std::unique_ptr<Procedure> make_sobol_indices(const Model& model, const RunOptions& options);

}  // namespace mcsim
