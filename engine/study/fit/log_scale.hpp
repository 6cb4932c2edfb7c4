// A small chance changes by factors as the unknowns move, and its logarithm is nearly quadratic. So a constraint on one
// is met on that scale, where long differences and long steps stay accurate. The points that meet it are the same.
#pragma once

#include <algorithm>

#include "rng/math.hpp"

namespace mcsim::fitting {

class LogScale {
 public:
  /// The limit is between 0 and 1, and goes to 1. For one near 1, the logarithm is that of the opposite chance.
  explicit LogScale(double limit)
      : sign_(limit > 0.5 ? -1 : 1), offset_(std::min(limit, 1 - limit) / 256), at_limit_(distance_of(limit)) {}

  /// The offset gives a chance of 0 a logarithm. Beyond that, the scale goes on as a straight line.
  double of(double chance) const {
    const double distance = distance_of(chance), within = std::max(distance, offset_);
    return 1 + sign_ * (rng::log(within / at_limit_) + (distance - within) / offset_);
  }
  double slope_at(double chance) const { return 1 / std::max(distance_of(chance), offset_); }
  double chance_of(double value) const {
    const double chance = std::max(at_limit_ * rng::exp(sign_ * (value - 1)) - offset_, 0.0);
    return sign_ > 0 ? chance : 1 - chance;
  }

 private:
  double distance_of(double chance) const { return (sign_ > 0 ? chance : 1 - chance) + offset_; }

  double sign_, offset_, at_limit_;
};

}  // namespace mcsim::fitting
