// The plain run, with the pairs of grids that measure its step error. With a precision it goes in stages, whose ends
// depend on the totals alone.
#pragma once

#include <memory>

#include "engine/run/procedure.hpp"

namespace mcsim {

std::unique_ptr<Procedure> make_staged_run(const Model& model, const RunOptions& options);

}  // namespace mcsim
