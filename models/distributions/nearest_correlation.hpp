#pragma once

#include <cstddef>
#include <vector>

namespace mcsim {

/// Returns the correlation matrix whose entries have the least sum of squared differences from those of a symmetric
/// n x n matrix. Its eigenvalues are at least about 1e-8, so that it has a Cholesky factor in spite of rounding.
std::vector<double> nearest_correlation(std::vector<double> matrix, std::size_t n);

}  // namespace mcsim
