// Factors, decomposes and repairs symmetric matrices on the host.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

namespace mcsim {

/// Returns the lower triangular L, by rows, for which L L^T is the symmetric n x n matrix. A singular matrix gives a
/// zero column at each zero pivot. Returns nothing if the matrix is indefinite by more than rounding explains.
std::optional<std::vector<double>> semidefinite_cholesky(std::span<const double> matrix, int n);

struct Eigensystem {
  std::vector<double> values;   ///< They are in no order.
  std::vector<double> vectors;  ///< Row k is the unit vector of values[k].
};

/// Decomposes a symmetric n x n matrix, with the same bits on every machine.
Eigensystem symmetric_eigensystem(std::vector<double> matrix, std::size_t n);

/// Returns the correlation matrix whose entries have the least sum of squared differences from those of a symmetric
/// n x n matrix. Its eigenvalues are at least about 1e-8, so that it has a Cholesky factor in spite of rounding.
std::vector<double> nearest_correlation(std::vector<double> matrix, std::size_t n);

}  // namespace mcsim
