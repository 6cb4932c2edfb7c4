// The reference simulator as a back end.
#pragma once

#include "engine/run/run_options.hpp"

namespace mcsim::validation {

/// Runs the model on the reference's own random numbers. The result does not depend on the number of threads.
/// Throws InputError and PathError.
Result run_reference(const Model& model, const RunOptions& options = {});

}  // namespace mcsim::validation
