// Which outputs can jump as the draws move.
#pragma once

#include <vector>

#include "models/ir/program.hpp"

namespace mcsim::estimators {

/// For each column, whether a comparison or a rounding of something random may reach it.
std::vector<bool> columns_that_may_jump(const ir::Program& program);

}  // namespace mcsim::estimators
