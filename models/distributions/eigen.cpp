#include "models/distributions/eigen.hpp"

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

}  // namespace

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

}  // namespace mcsim
