#include "models/distributions/nearest_correlation.hpp"

#include <algorithm>
#include <cmath>

#include "models/distributions/eigen.hpp"

namespace mcsim {
namespace {

std::vector<double> with_eigenvalues_raised(std::vector<double> matrix, std::size_t n) {
  constexpr double kLeastEigenvalue = 1e-8;
  const Eigensystem system = symmetric_eigensystem(matrix, n);
  for (std::size_t k = 0; k < n; ++k) {
    const double lift = kLeastEigenvalue - system.values[k];
    const double* v = &system.vectors[k * n];
    for (std::size_t i = 0; i < n && lift > 0; ++i) {
      for (std::size_t j = 0; j < n; ++j) matrix[i * n + j] += lift * (v[i] * v[j]);
    }
  }
  return matrix;
}

}  // namespace

// The nearest matrix is the semidefinite part of the given one with another diagonal. Each turn moves that diagonal by
// what the part's own lacks of 1, which is Higham's method of alternating projections.
std::vector<double> nearest_correlation(std::vector<double> matrix, std::size_t n) {
  // A large matrix gets fewer turns. It ends up valid all the same, though a little farther away.
  const std::size_t turns = std::clamp<std::size_t>(500'000'000 / (n * n * n), 10, 500);
  std::vector<double> part;
  double miss = 1;
  for (std::size_t turn = 0; turn < turns && miss > 1e-10; ++turn) {
    part = with_eigenvalues_raised(matrix, n);
    miss = 0;
    for (std::size_t i = 0; i < n * n; i += n + 1) {
      matrix[i] += 1 - part[i];
      miss = std::max(miss, std::abs(1 - part[i]));
    }
  }
  for (std::size_t i = 0; i < n; ++i) {
    for (std::size_t j = 0; j < n; ++j) {
      matrix[i * n + j] = i == j ? 1 : part[i * n + j] / std::sqrt(part[i * n + i] * part[j * n + j]);
    }
  }
  return matrix;
}

}  // namespace mcsim
