#include "models/distributions/symmetric_matrix.hpp"

#include <algorithm>
#include <cmath>

namespace mcsim {
namespace {

/// Makes the matrix tridiagonal by Householder's reflections, and applies each to the rows of `basis`.
void tridiagonalise(std::vector<double>& a, std::vector<double>& basis, std::size_t n) {
  std::vector<double> v(n);
  std::vector<double> w(n);
  // This sets w to twice v times the matrix, of which only the rows from `first` on count.
  const auto multiply = [&](const std::vector<double>& matrix, std::size_t first) {
    std::ranges::fill(w, 0);
    for (std::size_t i = first; i < n; ++i) {
      for (std::size_t j = 0; j < n; ++j) w[j] += 2 * v[i] * matrix[i * n + j];
    }
  };
  for (std::size_t k = 1; k + 1 < n; ++k) {
    double square = 0;
    for (std::size_t i = 0; i < n; ++i) {
      v[i] = i < k ? 0 : a[(k - 1) * n + i];
      square += v[i] * v[i];
    }
    if (square < 1e-60) continue;
    const double length = std::copysign(std::sqrt(square), v[k]);
    const double norm = std::sqrt(2 * length * (length + v[k]));
    v[k] += length;
    for (double& x : v) x /= norm;

    multiply(basis, k);
    for (std::size_t i = k; i < n; ++i) {
      for (std::size_t j = 0; j < n; ++j) basis[i * n + j] -= v[i] * w[j];
    }
    multiply(a, k);
    double along = 0;
    for (std::size_t i = k; i < n; ++i) along += v[i] * w[i];
    for (std::size_t i = k; i < n; ++i) w[i] -= along * v[i];
    for (std::size_t i = k - 1; i < n; ++i) {
      for (std::size_t j = k - 1; j < n; ++j) a[i * n + j] -= v[i] * w[j] + w[i] * v[j];
    }
  }
}

/// Takes one implicit QR step with Wilkinson's shift on the rows from `first` to `last` of a tridiagonal matrix, in
/// which off[k] joins the rows k and k + 1.
void qr_step(Eigensystem& system, std::vector<double>& off, std::size_t first, std::size_t last) {
  std::vector<double>& d = system.values;
  const std::size_t n = d.size();
  const double half_gap = (d[last - 1] - d[last]) / 2;
  const double square = off[last - 1] * off[last - 1];
  double x =
      d[first] - d[last] + square / (half_gap + std::copysign(std::sqrt(half_gap * half_gap + square), half_gap));
  double bulge = off[first];
  for (std::size_t k = first; k < last; ++k) {
    const double length = std::sqrt(x * x + bulge * bulge);
    const double c = length > 0 ? x / length : 1;
    const double s = length > 0 ? bulge / length : 0;
    if (k > first) off[k - 1] = length;
    const double turn = (d[k + 1] - d[k]) * s + 2 * c * off[k];
    d[k] += s * turn;
    d[k + 1] -= s * turn;
    x = off[k] = c * turn - off[k];
    if (k + 1 < last) {
      bulge = s * off[k + 1];
      off[k + 1] *= c;
    }
    for (std::size_t j = k * n; j < (k + 1) * n; ++j) {
      const double upper = system.vectors[j];
      system.vectors[j] = c * upper + s * system.vectors[j + n];
      system.vectors[j + n] = c * system.vectors[j + n] - s * upper;
    }
  }
}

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

Eigensystem symmetric_eigensystem(std::vector<double> matrix, std::size_t n) {
  Eigensystem system{std::vector<double>(n), std::vector<double>(n * n)};
  for (std::size_t i = 0; i < n; ++i) system.vectors[i * n + i] = 1;
  tridiagonalise(matrix, system.vectors, n);
  std::vector<double> off(n);
  double size = 0;
  for (std::size_t i = 0; i < n; ++i) {
    system.values[i] = matrix[i * n + i];
    if (i + 1 < n) off[i] = matrix[i * n + i + 1];
    size = std::max(size, std::abs(system.values[i]) + std::abs(off[i]));
  }
  for (std::size_t last = n - 1, steps = 0; last > 0 && steps < 60 * n; ++steps) {
    std::size_t first = last;
    while (first > 0 && std::abs(off[first - 1]) > 1e-15 * size) --first;
    if (first == last) {
      --last;
    } else {
      qr_step(system, off, first, last);
    }
  }
  return system;
}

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
