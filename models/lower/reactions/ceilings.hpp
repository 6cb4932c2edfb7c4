// A large family that depends on t would cost all its laws at each candidate. So where each member reads only a few
// counts, the tree of sums holds a ceiling for it: a bound from now until the end of a window. A firing renews only the
// ceilings that it affects, and a member that is picked fires with the chance propensity / ceiling.
#pragma once

#include "models/lower/reactions/network.hpp"
#include "models/lower/reactions/time_window.hpp"

namespace mcsim {

class Ceilings {
 public:
  /// It goes in init, and serves the network's Bounded laws.
  Ceilings(ir::Builder& builder, const Network& network, const ReactionTime& time);

  /// Emits a Flag that says whether the reaction has a ceiling.
  ir::Value covers(ir::Value reaction) const { return is_bounded_[reaction] > 0; }
  /// It is infinite if the window is too long for any bound.
  ir::Value of(ir::Value reaction) const;

  /// Starts a new window if the last is over, or if the counts have so changed that its ceilings are far too high.
  /// `total` is the sum of the tree, and `refill` computes all its leaves. Gives the window's end.
  ir::Value emit_renewal(ir::Value total, const ir::Builder::Emit& refill) const;
  /// Emits a Flag that says whether a reaction that was picked at this time fires.
  ir::Value accepts(ir::Value reaction, ir::Value ceiling, ir::Value time, ir::Value uniform) const;

 private:
  ir::Builder& builder_;
  const Network& network_;
  const ReactionTime& time_;
  double members_;
  Tensor is_bounded_;
  TimeWindow window_;
  ir::Variable end_, misses_, is_passed_over_;
};

}  // namespace mcsim
