#pragma once

#include <optional>
#include <span>
#include <vector>

namespace mcsim {

/// Returns the lower triangular L, by rows, for which L L^T is the symmetric n x n matrix. A singular matrix gives a
/// zero column at each zero pivot. Returns nothing if the matrix is indefinite by more than rounding explains.
std::optional<std::vector<double>> semidefinite_cholesky(std::span<const double> matrix, int n);

}  // namespace mcsim
