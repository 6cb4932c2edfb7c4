// A strictly convex quadratic program, by the primal active-set method.
#pragma once

#include <cstddef>
#include <vector>

#include "engine/study/fit/optimiser/matrix.hpp"

namespace mcsim::fitting {

/// It asks for the least of gradient . x + x . hessian x / 2, where low <= x <= high and rows x <= limits.
struct QuadraticProgram {
  Matrix hessian;  ///< It is positive definite.
  Vector gradient, low, high;
  Matrix rows;
  Vector limits;
  std::vector<std::size_t> equations;  ///< These rows must equal their limits.
};

struct QuadraticSolution {
  Vector x;
  std::vector<int> sides;  ///< It is -1 where the lower bound holds a variable, 1 for the upper, and otherwise 0.
  Vector multipliers;      ///< Each row has one, which is 0 unless that row holds the answer.
};

/// `start` must be feasible.
QuadraticSolution minimise(const QuadraticProgram& program, Vector start);

}  // namespace mcsim::fitting
