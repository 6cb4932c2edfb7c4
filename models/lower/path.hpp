// Puts a path together: its start, its step and its end.
#pragma once

#include <map>
#include <set>
#include <string>

#include "models/lower/language/context.hpp"
#include "models/lower/lower.hpp"

namespace mcsim {

/// What a lowering must know from the start, but finds out only as it goes. It is made again until this stays the same.
struct PathPlan {
  std::set<double> extra_times;      ///< The model names these times, which lie off the regular points.
  bool cuts_steps = false;           ///< Something may end a piece in the middle of a step.
  bool needs_short_steps = false;    ///< The model gives no regular dates, and its steps are not exact.
  bool drops_dates = false;          ///< Steps are exact and dear, and nothing reads the dates.
  bool has_several_bridges = false;  ///< They may go different ways, so they cannot follow the halves of a step.
  bool commutativity_probe = false;
  std::map<std::string, Shape> correlated_shapes;  ///< These are of correlated inputs whose arguments vary by path.

  bool operator==(const PathPlan&) const = default;
};

/// Fills the program's init, step and finish.
std::vector<OutputLayout> lower_path(Lowering& lowering);

/// Shows the time and the state to whoever replays the path.
void trace_state(Lowering& lowering, const Clock& clock);

inline bool is_dynamic(const Model& model) {
  return !model.sde.empty() || !model.reactions.empty() || model.step || !model.events.empty() ||
         !model.decisions.empty() || !model.conditional_means.empty();
}

}  // namespace mcsim
