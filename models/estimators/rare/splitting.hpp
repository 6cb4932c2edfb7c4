// Splitting, as in RESTART (Villen-Altamirano and Villen-Altamirano, 1991). A path that gains progress is copied, and a
// copy ends when it falls back below the depth at which it was made. One path of the program runs a whole tree of such
// copies, depth first, so the trees are independent and the back ends need know nothing of them.
#pragma once

#include "models/lower/lower.hpp"
#include "models/lower/rare/steering.hpp"
#include "models/lower/rare/target.hpp"

namespace mcsim::estimators {

/// Gives a program that records one leaf of its tree, picked at random, with a weight that stands for them all.
ir::Program split(const LoweredModel& lowered, const RareTarget& target, const Steering& steering);

/// A scout's columns are sums over its tree, in which each copy counts by its weight. The frontier is the progress
/// beyond the last knot.
enum ScoutColumn {
  kScoutHits,
  kScoutSize,        ///< It sums the event's absolute value.
  kFrontierSteps,    ///< This one is not weighted.
  kFrontierSamples,  ///< The progress and the weight follow of four of those steps, picked at random, or NaNs.
  kFrontierWeight = kFrontierSamples + 8,
  kStepsByKnots,  ///< The steps that ended past 0, 1, ... knots follow.
};

ir::Program scout(const LoweredModel& lowered, const RareTarget& target, const Steering& steering);

}  // namespace mcsim::estimators
