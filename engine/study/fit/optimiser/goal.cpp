#include "engine/study/fit/optimiser/goal.hpp"

namespace mcsim::fitting {

double Goal::cost(const Vector& values) const {
  double sum = sign * values[objective];
  for (const Residual& residual : residuals) {
    const double size = residual.weight * (values[residual.place] - residual.target);
    sum += size * size / 2;
  }
  return sum;
}

Vector Goal::weights(const Vector& values, const Vector& multipliers) const {
  Vector weights(values.size());
  weights[objective] = sign;
  for (const Residual& residual : residuals)
    weights[residual.place] += residual.weight * residual.weight * (values[residual.place] - residual.target);
  for (std::size_t k = 0; k < multipliers.size(); ++k) {
    weights[constraints[k].lesser] += multipliers[k];
    weights[constraints[k].greater] -= multipliers[k];
  }
  return weights;
}

Vector Goal::change_of_weights(const Vector& change) const {
  Vector weights(change.size());
  for (const Residual& residual : residuals)
    weights[residual.place] += residual.weight * residual.weight * change[residual.place];
  return weights;
}

}  // namespace mcsim::fitting
