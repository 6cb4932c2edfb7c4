// Turns each firings(NAME) into a state variable, as models/syntax/firings.hpp describes.
#pragma once

#include "models/syntax/model.hpp"

namespace mcsim {

void add_firing_counts(Model& model);

}  // namespace mcsim
