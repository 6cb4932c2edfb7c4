// A chain of selections among few numbers, such as the change that a reaction makes to a species, needs only one
// selection for each number. The rest is logic on masks, which costs far less than a pass over the lanes.
#pragma once

#include "models/ir/program.hpp"

namespace mcsim::cpu {

/// The same program, with such chains shortened. Every temporary that remains keeps its number.
ir::Program shorten_selections(ir::Program program);

}  // namespace mcsim::cpu
