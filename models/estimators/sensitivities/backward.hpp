// Reverse differentiation of a path. One sweep backwards gives a column's derivatives along any number of directions.
#pragma once

#include <span>
#include <vector>

#include "models/estimators/sensitivities/differentiate.hpp"

namespace mcsim::estimators {

/// Gives the program with its whole path in the finish block.
ir::Program as_one_block(const ir::Program& program);

/// Gives the columns of differentiate(), but only the derivatives of the `wanted` columns are recorded. The program
/// comes from as_one_block(), and `slopes` has an entry for each direction.
ir::Program differentiate_backwards(const ir::Program& program, std::span<const SetupSlopes> slopes,
                                    const std::vector<int>& wanted);

}  // namespace mcsim::estimators
