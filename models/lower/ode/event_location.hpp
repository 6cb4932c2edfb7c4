// Finds where the condition of an event first changes within a step of the solver.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "models/lower/language/context.hpp"

namespace mcsim {

/// Lists the conditions that can change in the course of a step, and that next_switch() cannot foretell exactly.
std::vector<const Expr*> conditions_to_locate(Lowering& lowering);

/// Emits the first time after `from` at which a condition differs from what it was there, or `to` if there is none.
/// `within` gives the state at any time between the two.
ir::Value first_change(Lowering& lowering, const std::vector<const Expr*>& conditions, const Clock& within,
                       ir::Value from, ir::Value to);

/// Takes the time of each change in turn. Fails the path if they close in on one time, as a ball's bounces do, since it
/// cannot be followed beyond that.
void fail_if_events_pile_up(Lowering& lowering, ir::Value time);

}  // namespace mcsim
