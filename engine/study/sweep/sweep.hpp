// A sweep runs one model at many points, each of which gets the numbers of a single run.
#pragma once

#include <memory>

#include "engine/run/procedure.hpp"

namespace mcsim {

/// The points are the procedure's parts. Shard I of N has the points I - 1, I - 1 + N, and so on.
std::unique_ptr<Procedure> make_sweep(const Model& model, const RunOptions& options);

}  // namespace mcsim
