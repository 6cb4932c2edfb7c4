#pragma once

#include <optional>
#include <span>
#include <vector>

namespace mcsim {

/// The lower triangular L, by rows, with L L^T = the symmetric n x n matrix. A singular matrix gives a zero column at
/// each zero pivot. Nothing if the matrix is indefinite by more than rounding.
std::optional<std::vector<double>> semidefinite_cholesky(std::span<const double> matrix, int n);

}  // namespace mcsim
