// What is known of a goal's values around one point, with its noise.
#pragma once

#include <cstddef>
#include <vector>

#include "engine/study/fit/optimiser/goal.hpp"

namespace mcsim::fitting {

/// A vector with its noise. The variance of any linear function of it is the sum of that function's squares over
/// `errors`. The k-th errors of all such vectors come from the same source, so they tell how the vectors move together.
struct Noisy {
  Vector value;
  Matrix errors;

  double error_of(const Vector& weights) const;
  double error_at(std::size_t place) const;
};
/// Adds factor * x to the sum, which counts as zeros if it is empty.
void add_scaled(Noisy& sum, double factor, const Noisy& x);

/// The point is the origin, and a move of 1 in any variable is a large one.
struct LocalModel {
  Vector low, high;  ///< These bound the move.
  Noisy values;
  std::vector<Noisy> slopes;  ///< Each variable has the derivatives of all the values.
  Matrix slope_doubts;        ///< Each of those may be biased by so much.
  /// These are the second derivatives by variables i and j, for j <= i. Least squares needs none without constraints.
  std::vector<std::vector<Noisy>> curvatures;

  std::size_t size() const { return slopes.size(); }
  /// Gives the values after a move, to the first order.
  Vector values_after(const Vector& move) const;
  /// Gives the gradient of the sum of the values times these weights.
  Vector gradient_of(const Vector& weights) const;
  Vector gradient_of(const Goal::Constraint& constraint) const;
  /// Gives the Hessian of the cost plus the constraints times their multipliers. The cost's is Gauss and Newton's in
  /// least squares.
  Matrix hessian(const Goal& goal, const Vector& multipliers) const;
  /// Gives the size up to which noise and bias may explain v . hessian v.
  double noise_of_curvature(const Goal& goal, const Vector& multipliers, const Vector& v) const;
};

}  // namespace mcsim::fitting
