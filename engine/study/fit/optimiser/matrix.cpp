#include "engine/study/fit/optimiser/matrix.hpp"

#include <algorithm>
#include <utility>

#include "models/distributions/symmetric_matrix.hpp"
#include "rng/math.hpp"

namespace mcsim::fitting {

Vector axis_of(std::size_t place, std::size_t size) {
  Vector axis(size);
  axis[place] = 1;
  return axis;
}

double dot(const Vector& a, const Vector& b) {
  double sum = 0;
  for (std::size_t i = 0; i < a.size(); ++i) sum += a[i] * b[i];
  return sum;
}

double largest_size(const Vector& a) {
  double largest = 0;
  for (const double x : a) largest = std::max(largest, rng::abs(x));
  return largest;
}

void add_scaled(Vector& sum, double factor, const Vector& x) {
  sum.resize(x.size());
  for (std::size_t i = 0; i < x.size(); ++i) sum[i] += factor * x[i];
}

void add_outer(Matrix& sum, double factor, const Vector& x) {
  for (std::size_t i = 0; i < x.size(); ++i) add_scaled(sum[i], factor * x[i], x);
}

Vector times(const Matrix& a, const Vector& x) {
  Vector product(a.size());
  for (std::size_t i = 0; i < a.size(); ++i) product[i] = dot(a[i], x);
  return product;
}

std::optional<Vector> solve(Matrix a, Vector b) {
  const std::size_t n = b.size();
  for (std::size_t k = 0; k < n; ++k) {
    std::size_t pivot = k;
    for (std::size_t i = k + 1; i < n; ++i) pivot = rng::abs(a[i][k]) > rng::abs(a[pivot][k]) ? i : pivot;
    if (!(rng::abs(a[pivot][k]) > 0)) return {};
    std::swap(a[k], a[pivot]);
    std::swap(b[k], b[pivot]);
    for (std::size_t i = k + 1; i < n; ++i) {
      const double factor = a[i][k] / a[k][k];
      if (factor == 0) continue;
      add_scaled(a[i], -factor, a[k]);
      b[i] -= factor * b[k];
    }
  }
  for (std::size_t k = n; k-- > 0;) {
    for (std::size_t j = k + 1; j < n; ++j) b[k] -= a[k][j] * b[j];
    b[k] /= a[k][k];
  }
  return b;
}

std::vector<EigenPair> eigen_pairs(const Matrix& a) {
  const std::size_t n = a.size();
  Vector flat(n * n);
  for (std::size_t i = 0; i < n; ++i) {
    for (std::size_t j = 0; j < n; ++j) flat[i * n + j] = (a[i][j] + a[j][i]) / 2;
  }
  std::vector<EigenPair> pairs;
  if (n == 0) return pairs;
  const Eigensystem system = symmetric_eigensystem(std::move(flat), n);
  for (std::size_t k = 0; k < n; ++k) {
    const double* first = system.vectors.data() + k * n;
    pairs.push_back({system.values[k], Vector(first, first + n)});
  }
  return pairs;
}

}  // namespace mcsim::fitting
