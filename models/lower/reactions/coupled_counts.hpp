#pragma once

#include "models/ir/builder.hpp"

namespace mcsim {

/// Emits the Poisson count whose quantile is that of the standard normal z, so that counts of nearly the same mean
/// and score are nearly the same.
ir::Value poisson_at_normal_score(ir::Builder& builder, ir::Value mean, ir::Value z);

}  // namespace mcsim
