// Learns where a path is split, and into how many copies. Each round scouts with the knots so far, and adds some.
#pragma once

#include "engine/study/rare/errand.hpp"
#include "models/lower/rare/target.hpp"

namespace mcsim::rare {

/// `steering` has the level and the chances of wide draws.
Task<Way> learn_knots(Errand& errand, const RareTarget& target, Steering steering);

}  // namespace mcsim::rare
