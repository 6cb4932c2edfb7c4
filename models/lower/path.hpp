// Puts a path together: its start, its step and its end.
#pragma once

#include <set>

#include "models/lower/language/context.hpp"
#include "models/lower/lower.hpp"

namespace mcsim {

struct PathPlan {
  std::set<double> extra_times;  ///< that an earlier lowering found off the grid
  bool commutativity_probe = false;
};

/// Fills the program's init, step and finish.
std::vector<OutputLayout> lower_path(Lowering& lowering, const PathPlan& plan);

inline bool is_dynamic(const Model& model) {
  return !model.sde.empty() || !model.reactions.empty() || model.step || !model.events.empty();
}

}  // namespace mcsim
