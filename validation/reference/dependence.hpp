// Turns stated correlations into a valid matrix of a copula's parameters, by brute force.
#pragma once

#include <functional>

#include "models/syntax/model.hpp"
#include "validation/reference/correlation.hpp"

namespace mcsim::reference {

/// The law of one member of a copula. `quantile` is empty if that law differs between paths.
struct Margin {
  std::function<double(Level)> quantile;
  bool is_discrete = false;
};

/// Where the laws matter, this is good to about 1e-3. Only the family and the df of the copula are read.
double parameter_for(Measure measure, double stated, const Copula& copula, const Margin& first, const Margin& second);

/// Factors the matrix, or the nearest correlation matrix if it is indefinite.
Cholesky factor_of_nearest(const Value& matrix);

}  // namespace mcsim::reference
