// Finds when a condition that computes with t next changes, while the state stands still between firings.
#pragma once

#include <functional>
#include <memory>

#include "models/lower/language/context.hpp"

namespace mcsim {

/// Gives a clock that takes its time from the function.
using ClockOfTime = std::function<std::shared_ptr<const Clock>(const std::function<ir::Value()>&)>;

/// Returns a function that emits the first time after `now` at which the condition may differ from what it is now, or
/// infinity. Interval arithmetic vouches for the time before, so no brief change is missed. Adds the reset of its
/// variables to init. Throws InputError.
std::function<ir::Value()> watch_for_change(Lowering& lowering, const Expr& condition,
                                            const std::function<ir::Value()>& now, const ClockOfTime& clock_of);

}  // namespace mcsim
