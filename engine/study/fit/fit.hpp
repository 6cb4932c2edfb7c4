// `mcsim fit`: a search for the parameters, and then a run at the answer. docs/fitting.md describes it.
#pragma once

#include <memory>

#include "engine/run/procedure.hpp"

namespace mcsim {

/// The model and the options must outlive it. Throws InputError.
std::unique_ptr<Procedure> make_fit(const Model& model, const RunOptions& options);

}  // namespace mcsim
