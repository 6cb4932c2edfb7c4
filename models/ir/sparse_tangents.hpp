// Forward differentiation of a block by many inputs at once. Code is emitted only where a derivative can be nonzero.
#pragma once

#include <map>
#include <vector>

#include "models/ir/builder.hpp"

namespace mcsim::ir {

/// It holds a value's derivatives by the inputs of these numbers. All others are zero.
using Gradient = std::map<int, Value>;

/// Emits the block and its derivatives, and gives those of the outputs. The inputs are temporaries from before the
/// block, and the outputs are values of its top level.
std::vector<Gradient> emit_gradients(Builder& builder, Block block, const std::vector<Value>& inputs,
                                     const std::vector<Value>& outputs);

}  // namespace mcsim::ir
