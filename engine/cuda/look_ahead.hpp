// Draws, and functions of them alone, need no state. Computed for a whole turn of steps, paths or passes of a loop at
// once, they use both words of each block, load each constant once and share one branch to their rare cases.
#pragma once

#include <map>
#include <set>

#include "models/ir/program.hpp"

namespace mcsim::cuda {

/// What can be computed ahead at the top level of a block.
struct Ahead {
  std::set<int> temps;
  int draws = 0;
};

/// Whether it is a function of rng/math.hpp with a core that has no branch, and is worth inlining.
bool has_core(const ir::Statement& statement);

/// Of the step block, for several steps.
Ahead ahead_of_steps(const ir::Program& program);
/// Of init and finish, for several paths.
Ahead ahead_of_paths(const ir::Program& program);
/// For each loop that has something, by the loop's temporary.
std::map<int, Ahead> ahead_of_loops(const ir::Program& program);

}  // namespace mcsim::cuda
