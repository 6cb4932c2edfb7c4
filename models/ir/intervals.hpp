// Interval arithmetic over a block: bounds on what it computes while one of its variables ranges over an interval.
#pragma once

#include "models/ir/builder.hpp"

namespace mcsim::ir {

/// Either may be infinite, or a NaN, which also means unknown.
struct Bounds {
  Value low, high;
};

/// Emits code for the bounds of `result`, a top-level value of the block, in place of the block, which must not draw,
/// nor change anything that outlives it. Its failures are left out. The bounds hold but for a few roundings, and
/// close in on the value as the interval shrinks.
Bounds emit_bounds(Builder& builder, const Block& block, Variable varying, Bounds range, Operand result);

}  // namespace mcsim::ir
