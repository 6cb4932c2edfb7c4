// The places at which the paths of a program go different ways.
#pragma once

#include <cstdint>
#include <set>
#include <span>
#include <utility>
#include <vector>

#include "engine/stats/estimate.hpp"
#include "models/ir/program.hpp"

namespace mcsim {

/// A staircase has any number of sides, and the others have two.
enum class Branch : std::uint8_t { None, Flag, Comparison, Count, Kink, Staircase };

inline bool is_discrete(Branch branch) { return branch != Branch::None && branch < Branch::Kink; }

/// It holds a branch's temporary, and the way that it went. A kink goes the way 1 if it gives its first operand.
using Side = std::pair<int, double>;

struct Branches {
  /// `seen` has the run's estimates of the columns.
  Branches(const ir::Program& program, std::span<const Estimate> seen);

  std::vector<Branch> kinds;  ///< There is one for each temporary.
  std::set<Side> sought;      ///< These are the sides to look for, apart from those of staircases.
  bool has_staircase = false, has_discrete = false;
};

}  // namespace mcsim
