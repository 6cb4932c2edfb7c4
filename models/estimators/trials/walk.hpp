// A walk is a training path from its start to its end, which records what it saw at each occasion.
#pragma once

#include <vector>

#include "models/estimators/trials/machine.hpp"

namespace mcsim::estimators {

struct WalkDesign {
  enum class Conduct {
    Wait,     ///< It never acts, and has a control.
    Wander,   ///< It acts at random, though it never stops by choice.
    Explore,  ///< Most such paths follow the rule with a few slips, and the others wander.
    Obey,     ///< It follows the rule.
  };
  Conduct conduct = Conduct::Wait;
  std::vector<std::vector<int>> shown;  ///< It lists the features to record, for each site.
  int first = 0, count = 0;             ///< It records these occasions.

  /// Paths that leave the rule record the start of a branch as well: see branch.hpp.
  bool records_starts() const { return conduct == Conduct::Wander || conduct == Conduct::Explore; }
};

/// The first columns are these. Then each occasion has a stretch, which is all NaNs if the path stopped before it.
enum WalkColumn { kWalkOutcome, kWalkControl, kFirstStretch };

/// The status is 0 if the path could not act, 1 if it waited, and else this.
inline constexpr double kActedStatus = 2;

/// It gives the places within a stretch.
struct WalkLayout {
  WalkLayout(const Subject& subject, const WalkDesign& design);

  int status = 0, control = 1;
  int discount = -1;  ///< It is -1 if no site has one.
  int features = 0, start = 0, width = 0;
};

ir::Program walk_program(const Subject& subject, const WalkDesign& design);

}  // namespace mcsim::estimators
