// Finds which elements of one array a block may use for each element of another, through loops and subscripts.
#pragma once

#include <vector>

#include "models/ir/builder.hpp"

namespace mcsim::ir {

/// Gives, for each element of `output`, the sorted elements of `input` by which it may have a derivative. The uniform
/// values that decide subscripts, branches and counts become observations of the builder.
std::vector<std::vector<int>> element_dependence(Builder& builder, const Block& block, ArrayId input, ArrayId output);

}  // namespace mcsim::ir
