// The functions that the engine has learnt, worked out from their tables.
#pragma once

#include <cstddef>
#include <span>

#include "models/lower/learning/learnt.hpp"

namespace mcsim::reference {

struct Fitted {
  double value = 0;
  double size = 0;  ///< It is the sum of the terms' sizes, to which the rounding error is proportional.
};

/// `occasion` counts the earlier times of the decision or the conditional mean.
Fitted fitted_at(const Regression& regression, std::size_t occasion, std::span<const double> features);

}  // namespace mcsim::reference
