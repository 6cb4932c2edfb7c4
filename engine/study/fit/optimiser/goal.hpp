// What an optimiser seeks, as a function of some values that depend on its variables.
#pragma once

#include <cstddef>
#include <vector>

#include "engine/study/fit/optimiser/matrix.hpp"

namespace mcsim::fitting {

/// The cost is half the sum of the squared residuals, or else one value with its sign. A place is an index of a value.
struct Goal {
  struct Residual {
    std::size_t place = 0;
    double target = 0, weight = 1;
    bool has_sd = false;  ///< The weight is then one over the target's standard deviation.
  };
  struct Constraint {
    std::size_t lesser = 0, greater = 0;
    bool is_equation = false;

    double excess(const Vector& values) const { return values[lesser] - values[greater]; }
    double violation(double excess) const { return excess > 0 ? excess : is_equation ? -excess : 0; }
  };

  std::vector<Residual> residuals;
  std::size_t objective = 0;
  double sign = 0;  ///< It is 1 to minimise the objective, -1 to maximise it, and 0 for least squares.
  std::vector<Constraint> constraints;

  bool is_least_squares() const { return sign == 0; }
  double cost(const Vector& values) const;
  /// Gives the derivative by each value of the cost plus each constraint's excess times its multiplier.
  Vector weights(const Vector& values, const Vector& multipliers) const;
  /// Gives the cost's second derivative by each value, times that value's change.
  Vector change_of_weights(const Vector& change) const;
};

}  // namespace mcsim::fitting
