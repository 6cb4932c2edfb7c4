// Finds where expressions switch as time passes and the state stands still.
#pragma once

#include <functional>
#include <span>

#include "validation/reference/interpreter.hpp"

namespace mcsim::reference {

/// Gives the first time after `from` at which one of the nodes has switched, or a sine in it has gone on by 0.75. It
/// gives `to` if there is none. A switch that is undone by then is missed. It changes the interpreter's t.
double next_switch(Interpreter& in, std::span<const Node* const> nodes, double from, double to);

/// Covers an interval between a network's firings with stretches in which the node does not switch, each at most
/// 1/`parts` of the path. A time that is `hair` inside a stretch is on its own side of the switches at the ends.
void for_each_stretch(const Script& script, Interpreter& in, const Node& node, double from, double to, double parts,
                      const std::function<void(double left, double right, double hair)>& visit);

}  // namespace mcsim::reference
