#pragma once

#include <memory>

#include "engine/run/procedure.hpp"

namespace mcsim {

/// Gives a procedure of no passes, which has the options' `simulator` do the whole run. It has no state to save.
std::unique_ptr<Procedure> make_outside_run(const Model& model, const RunOptions& options);

}  // namespace mcsim
