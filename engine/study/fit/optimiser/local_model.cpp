#include "engine/study/fit/optimiser/local_model.hpp"

#include "rng/math.hpp"

namespace mcsim::fitting {
namespace {

/// Gauss and Newton leave out the second derivatives of the residuals.
Vector weights_of_curvatures(const Goal& goal, const Vector& values, const Vector& multipliers) {
  return Goal{{}, goal.objective, goal.sign, goal.constraints}.weights(values, multipliers);
}

}  // namespace

double Noisy::error_of(const Vector& weights) const {
  double error = 0;
  for (const Vector& part : errors) error = rng::hypot(error, dot(part, weights));
  return error;
}

double Noisy::error_at(std::size_t place) const {
  double error = 0;
  for (const Vector& part : errors) error = rng::hypot(error, part[place]);
  return error;
}

void add_scaled(Noisy& sum, double factor, const Noisy& x) {
  add_scaled(sum.value, factor, x.value);
  sum.errors.resize(x.errors.size());
  for (std::size_t k = 0; k < x.errors.size(); ++k) add_scaled(sum.errors[k], factor, x.errors[k]);
}

Vector LocalModel::values_after(const Vector& move) const {
  Vector after = values.value;
  for (std::size_t j = 0; j < size(); ++j) add_scaled(after, move[j], slopes[j].value);
  return after;
}

Vector LocalModel::gradient_of(const Vector& weights) const {
  Vector gradient(size());
  for (std::size_t j = 0; j < size(); ++j) gradient[j] = dot(slopes[j].value, weights);
  return gradient;
}

Vector LocalModel::gradient_of(const Goal::Constraint& constraint) const {
  Vector gradient(size());
  for (std::size_t j = 0; j < size(); ++j) gradient[j] = constraint.excess(slopes[j].value);
  return gradient;
}

Matrix LocalModel::hessian(const Goal& goal, const Vector& multipliers) const {
  const Vector weights = weights_of_curvatures(goal, values.value, multipliers);
  Matrix matrix = zero_matrix(size(), size());
  for (std::size_t i = 0; i < size(); ++i) {
    const Vector pull = goal.change_of_weights(slopes[i].value);
    for (std::size_t j = 0; j <= i; ++j) {
      const double second = curvatures.empty() ? 0 : dot(curvatures[i][j].value, weights);
      matrix[i][j] = matrix[j][i] = dot(slopes[j].value, pull) + second;
    }
  }
  return matrix;
}

// Where the slopes along v are only noise, their squares still add up to a curvature. The limits are three
// standard errors of the slopes, and two of the second derivatives.
double LocalModel::noise_of_curvature(const Goal& goal, const Vector& multipliers, const Vector& v) const {
  const auto square = [&](const Vector& change) { return dot(change, goal.change_of_weights(change)); };
  Noisy first, second;
  double of_slopes = 0, bias = 0;
  for (std::size_t i = 0; i < size(); ++i) {
    add_scaled(first, v[i], slopes[i]);
    if (!slope_doubts.empty()) bias += v[i] * v[i] * square(slope_doubts[i]);
    for (std::size_t j = 0; j <= i && !curvatures.empty(); ++j)
      add_scaled(second, (i == j ? 1 : 2) * v[i] * v[j], curvatures[i][j]);
  }
  for (const Vector& error : first.errors) of_slopes += square(error);
  return 2 * bias + 9 * of_slopes + 2 * second.error_of(weights_of_curvatures(goal, values.value, multipliers));
}

}  // namespace mcsim::fitting
