// Thinning (Lewis and Shedler, 1979) needs a bound on propensities that depend on t, over a window that is short enough
// to waste few candidates. Interval arithmetic gives the bound, so not even a brief pulse is missed.
#pragma once

#include "models/lower/reactions/reaction_time.hpp"

namespace mcsim {

class TimeWindow {
 public:
  static constexpr const char* kUnbounded =
      "a propensity changes with t in a way that ssa cannot bound, as across a pole of tan";

  /// It goes in init. A window may waste `cost` candidates in all, or else half of up to (2 cost)^2.
  TimeWindow(ir::Builder& builder, const ReactionTime& time, ir::Value cost);

  /// Brings `limit` in to the end of a window from now, and gives the bound on `total` there.
  ir::Value choose(ir::Value& limit, const ValueInTime& total) const;

  /// A window is never narrower than this. If even that has no bound, as at the pole of 1/sqrt(t), it is passed over.
  static ir::Value least_width(ir::Value now) { return max(abs(now) * 0x1p-48, 0x1p-100); }
  /// Allows for the rounding of a bound.
  static ir::Value widened(ir::Value bound) { return pos(bound) * (1 + 1e-9); }

 private:
  ir::Builder& builder_;
  const ReactionTime& time_;
  ir::Value cost_;
  ir::Variable next_width_;
};

}  // namespace mcsim
