// A branch goes on from a state that was put aside. It follows orders at the first date, and the rule after that.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "models/estimators/trials/machine.hpp"

namespace mcsim::estimators {

/// The start of a branch is one of these for each decision, and then the numbers of a CarriedState.
enum Order { kWait, kAct, kFollowRule };

inline constexpr int kVariants = 64;

struct BranchDesign {
  enum class Aim {
    /// It gives the outcome, less its control. The draws up to the first date are the same as on the walk of its
    /// number.
    Fork,
    Future,   ///< It is the same, but those draws are random too.
    Advance,  ///< It ends at the first date, and gives the columns below.
    /// It gives the outcome. Its start has a number below kVariants after the orders. Starts that differ only there
    /// share their draws up to the first choice, and no later ones.
    Variant,
  };
  Aim aim = Aim::Future;
  std::optional<int> horizon;  ///< At this many dates, the outlook stands for the outcome.
  int slots = 1;               ///< A unit runs this many starts on the same draws. Their columns follow each other.
  int repeats = 1;             ///< This many units in a row have the same starts.
};

enum AdvanceColumn {
  kAdvanceOutlook,
  kAdvanceOutcome,  ///< If the path goes on, this is its standing.
  kAdvanceHasEnded,
  kAdvanceObeyed,  ///< It is 0 if the path was told to act where it may not.
  kAdvanceAgreed,  ///< It is 1 if the rule would have done the same.
  kAdvanceMargin,  ///< It is the size of the closest of the rule's margins.
  kAdvanceDiscount,
  kAdvanceState,
};

/// The program reads its starts from the array that has this data, which a caller replaces.
const std::shared_ptr<const std::vector<double>>& stand_in_for_starts();

ir::Program branch_program(const Subject& subject, const BranchDesign& design);

}  // namespace mcsim::estimators
