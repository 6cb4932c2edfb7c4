// How many delayed reactions and timed individuals a path has room for.
#pragma once

#include "models/lower/reactions/network.hpp"

namespace mcsim {

/// Gives run.max_pending, or else a number that suits the network. Room costs memory and speed even while it is empty.
int room_for_pending(Lowering& lowering, const Network& network);

}  // namespace mcsim
