// Stores a rule and conditional means, so that a run can go on under the very ones that it began with.
#pragma once

#include "engine/store/archive.hpp"
#include "models/lower/learning/learnt.hpp"

namespace mcsim {

void stored_fields(Archive& archive, Learnt& x);

}  // namespace mcsim
