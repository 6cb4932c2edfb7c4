// Chooses the method for a rare event, from the form of the model and the draws of a few plain paths.
#pragma once

#include "models/lower/rare/steering.hpp"
#include "models/syntax/model.hpp"

namespace mcsim::rare {

/// Gives a steering that has its method, its least level and its draws, but has learnt nothing yet.
Steering first_steering(const Model& model);

}  // namespace mcsim::rare
