#include "models/distributions/cholesky.hpp"

#include <cmath>

namespace mcsim {

std::optional<std::vector<double>> semidefinite_cholesky(std::span<const double> matrix, int n) {
  // A pivot that is at most this share of its diagonal entry is taken for a zero with a rounding error. In a
  // semidefinite matrix the entries below it are then at most its square root, on the same scale.
  constexpr double kZeroPivot = 1e-12;
  constexpr double kNegativePivot = -1e-9;
  constexpr double kZeroEntry = 2e-6;
  const std::size_t size = n;
  const auto diagonal = [&](std::size_t i) { return matrix[i * size + i]; };
  std::vector<double> factor(size * size);
  for (std::size_t i = 0; i < size; ++i) {
    for (std::size_t j = 0; j <= i; ++j) {
      double left = matrix[i * size + j];
      for (std::size_t k = 0; k < j; ++k) left -= factor[i * size + k] * factor[j * size + k];
      if (i == j) {
        if (!(left >= kNegativePivot * diagonal(i)) || diagonal(i) < 0) return {};
        if (left > kZeroPivot * diagonal(i)) factor[i * size + i] = std::sqrt(left);
      } else if (factor[j * size + j] > 0) {
        factor[i * size + j] = left / factor[j * size + j];
      } else if (!(std::abs(left) <= kZeroEntry * std::sqrt(diagonal(i) * diagonal(j)))) {
        return {};
      }
    }
  }
  return factor;
}

}  // namespace mcsim
