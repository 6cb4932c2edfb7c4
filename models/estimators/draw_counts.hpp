// How often a program's statements run, as far as that can be told without running a path.
#pragma once

#include <map>
#include <string>

#include "models/ir/program.hpp"

namespace mcsim::estimators {

/// The work of a loop whose length the path decides is counted as that of this many turns.
inline constexpr double kTurnsOfOpenLoop = 8;

struct SiteUse {
  int order = 0;  ///< of its first draw, among the sites
  ir::Law law = ir::Law::Uniform;
  /// The most draws in a step, or in a path if it is not in the steps. A loop of unknown length counts once.
  double visits = 0;
  bool in_steps = false;
  bool in_open_loop = false;  ///< one whose length is unknown
  bool steady = true;         ///< each step that the path finishes draws it exactly `visits` times
};

struct DrawCounts {
  std::map<std::string, SiteUse> sites;
  double steps = 0;
  bool stops = false;
  double step_work = 0, other_work = 0;  ///< roughly, in statements
};

DrawCounts count_draws(const ir::Program& program);

}  // namespace mcsim::estimators
