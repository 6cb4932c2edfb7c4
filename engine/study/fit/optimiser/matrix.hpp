// The dense linear algebra of a fit, whose matrices are small.
#pragma once

#include <cstddef>
#include <optional>
#include <vector>

namespace mcsim::fitting {

using Vector = std::vector<double>;
using Matrix = std::vector<Vector>;  ///< It is a list of rows.

inline Matrix zero_matrix(std::size_t rows, std::size_t columns) { return {rows, Vector(columns)}; }

Vector axis_of(std::size_t place, std::size_t size);
double dot(const Vector& a, const Vector& b);
double largest_size(const Vector& a);
/// Adds factor * x to the sum, which counts as zeros if it is empty.
void add_scaled(Vector& sum, double factor, const Vector& x);
/// Adds factor * x x^T.
void add_outer(Matrix& sum, double factor, const Vector& x);
Vector times(const Matrix& a, const Vector& x);

/// Solves a x = b by Gaussian elimination. Gives nothing if the matrix is singular.
std::optional<Vector> solve(Matrix a, Vector b);

struct EigenPair {
  double value = 0;
  Vector vector;
};
/// The matrix must be symmetric. The vectors are orthonormal.
std::vector<EigenPair> eigen_pairs(const Matrix& a);

}  // namespace mcsim::fitting
