#pragma once

#include "models/lower/context.hpp"
#include "models/lower/lower.hpp"

namespace mcsim {

/// An output's `expect`, for each element of its value and then for each of its `times` (0 if it is no series).
/// Empty if it has none.
std::vector<Expected> lower_expectation(Lowering& lowering, const Output& output, Shape shape, int times);

}  // namespace mcsim
