// A path with large arrays may be run by a team of lanes. Each lane computes all of the path, but for the loops whose
// turns keep apart, which the lanes share among them.
#pragma once

#include <set>

#include "models/ir/program.hpp"

namespace mcsim::cuda {

struct SpreadLoops {
  std::set<int> counters;  ///< Each loop is known by its temporary.
  std::set<int> arrays;    ///< The loops store to these, so a team needs one copy of each.
};

SpreadLoops find_spread_loops(const ir::Program& program);

}  // namespace mcsim::cuda
