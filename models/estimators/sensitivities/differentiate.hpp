// Forward differentiation of a whole program, setup included.
#pragma once

#include <vector>

#include "models/estimators/sensitivities/direction.hpp"

namespace mcsim::estimators {

/// The model's program with further columns: if it had n, column (k + 1) * n + c is the derivative of column c along
/// directions[k]. That may be any double, and means nothing where the direction's reach is Rough. The directions share
/// the work of the values and of the partial derivatives.
ir::Program differentiate(const LoweredModel& model, const std::vector<Direction>& directions);

}  // namespace mcsim::estimators
