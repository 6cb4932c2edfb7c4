// Operations whose value jumps or bends as time passes, such as comparisons, floor and tables.
#pragma once

#include <span>

#include "validation/reference/script.hpp"

namespace mcsim::reference {

/// If the first operand is within `slack` of a place where the node turns, this puts it there, as exact arithmetic
/// would have.
void snap(const Node& node, std::span<Value> operands, double slack);

/// Appends whole numbers that say which side of its turns the node is on. A sine or a cosine appends its angle.
void note_sides(const Node& node, std::span<const Value> operands, Vector& sides);

}  // namespace mcsim::reference
