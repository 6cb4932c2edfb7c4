// Learns the mixture that importance sampling draws from.
#pragma once

#include "engine/study/rare/errand.hpp"
#include "models/lower/rare/target.hpp"

namespace mcsim::rare {

/// `steering` has the blocks and the level.
Task<Way> learn_mixture(Errand& errand, const RareTarget& target, Steering steering);

}  // namespace mcsim::rare
