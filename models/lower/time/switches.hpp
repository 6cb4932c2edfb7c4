// Finds when an expression of the time next switches: where a comparison of t flips, a table in t has a point, or
// t % p wraps round. It reads the IR, so it sees through lets, functions and loops, and thresholds may be states.
#pragma once

#include "models/lower/language/context.hpp"

namespace mcsim {

/// Lowers some expressions at the time of this clock.
using TimeReader = std::function<std::vector<Tensor>(const std::shared_ptr<const Clock>&)>;

struct NextSwitch {
  ir::Value wait = __builtin_inf();  ///< It is the time from the clock's until the switch, and may be infinite.
  bool may_come = false;             ///< If not, `wait` is always infinite.
  bool varies_between = false;       ///< The values change with t between switches too.
  bool is_curved = false;            ///< Something is not linear in t, so a switch may be found only roughly.
};

/// Each switch is predicted from the slope of its operand, which is exact where that is linear in t, and else a step
/// of Newton's method. Whatever depends on the `moving` places is no switch of the time.
/// A sine and a bell-shaped pulse also count as switching, each time that they have gone on by about `pace` radians or
/// widths, so that no step passes over one. With `follows_bends`, so do an exponential, a divisor and a negative power,
/// each time that they have changed by about that share, so that no step passes over a fast decay or a pole.
NextSwitch next_switch(ir::Builder& builder, const TimeReader& read, const Clock& clock,
                       const std::vector<Place>& moving, ir::Value pace, bool follows_bends);

/// Runs `emit`, and leaves out the failures that it emits, except those in loops, which may be all that ends them.
/// It serves a look at a state that the path may never have.
void without_failures(ir::Builder& builder, const ir::Builder::Emit& emit);

}  // namespace mcsim
