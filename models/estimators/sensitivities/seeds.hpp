// Finds the parameters again in a program that other passes have copied, and what depends on them continuously.
#pragma once

#include <map>
#include <set>
#include <span>
#include <utility>
#include <vector>

#include "models/estimators/sensitivities/direction.hpp"

namespace mcsim::estimators {

/// Marks where setup has these directions' parameters, by origins, which copies keep.
ir::Program with_seeds_marked(LoweredModel model, std::span<const Direction> directions);

struct Seeds {
  explicit Seeds(const ir::Program& marked);
  std::map<int, std::pair<int, int>> temps;  ///< Each has its parameter and its element.
  std::map<int, int> arrays;                 ///< Each has its parameter.
};

/// It says which Reals are computed from some sources, by operations other than comparisons and draws.
struct Activity {
  /// An array that is a source does not count as active unless active values are stored in it.
  Activity(const ir::Program& program, const std::set<int>& source_temps, const std::set<int>& source_arrays);
  bool of(ir::Operand x) const { return !x.is_literal() && temps[x.temp]; }
  std::vector<bool> temps, variables, arrays;
};

}  // namespace mcsim::estimators
