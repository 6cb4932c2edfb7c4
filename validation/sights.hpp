// Tells the reference which expressions the decisions and the conditional means look at, and in which order the means
// come. The learnt tables have no meaning without that, so it is taken from the engine.
#pragma once

#include "validation/reference/script.hpp"

namespace mcsim::validation {

reference::Sights sights_of(const Model& model);

}  // namespace mcsim::validation
