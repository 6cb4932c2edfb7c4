// Chooses the grids of a run and the paths on each, from a pilot. docs/steps.md gives the reasons.
#pragma once

#include <utility>
#include <variant>

#include "engine/estimate/steps/gaps.hpp"

namespace mcsim {

/// A level is a number of times that the model's steps are halved. The pairs of a level are on it and the next.
struct StepPlan {
  int base = 0;                      ///< The run's own paths are on this level.
  std::vector<std::uint64_t> pairs;  ///< So many pairs run on the base, on the next level, and so on.
  int sample_level = 0;              ///< Single paths on this level have a bias under the sampling error.
  bool is_settled = true;            ///< If not, the cap on the steps ended the search with an error still in doubt.
};

/// Gives the warning for a plan that is not settled.
const char* unsettled_warning(const LoweredModel& plain);

struct StepGoal {
  const Model& model;
  const LoweredModel& plain;
  std::uint64_t paths = 0;
  int least_base = 0;  ///< Paths blow up on the levels below this.
  int most_level = kMostHalvings - 2;
};

/// The plan needs to know what the first so many pairs of a level show.
struct PilotRequest {
  int level = 0;
  std::uint64_t paths = 0;
  bool operator<(const PilotRequest& other) const {
    return std::pair(level, paths) < std::pair(other.level, other.paths);
  }
};

using PilotResults = std::map<PilotRequest, LevelGaps>;

/// Gives the plan, or else what it must know first. It looks only at what it asks for, so the plan depends on the goal
/// and the seed alone, and every shard finds the same.
std::variant<StepPlan, PilotRequest> plan_steps(const StepGoal& goal, const PilotResults& known);

}  // namespace mcsim
