// Correlated normals, and the copulas built on them.
#pragma once

#include <optional>
#include <vector>

#include "models/syntax/model.hpp"
#include "validation/reference/archimedean.hpp"
#include "validation/reference/law.hpp"
#include "validation/reference/value.hpp"

namespace mcsim::reference {

/// The lower triangular L with L L' equal to a covariance matrix. A zero pivot gives a zero column.
class Cholesky {
 public:
  /// Of the identity.
  explicit Cholesky(std::size_t size = 0) : size_(size) {}
  /// Fails the path if the matrix is indefinite.
  explicit Cholesky(const Value& covariance);

  std::size_t size() const { return size_; }
  Vector column(std::size_t k) const;
  /// Gives L z.
  Vector times(Vector z) const;
  Vector correlated_normals(Random& random) const;
  /// The z with L z = x; it is 0 at a zero pivot.
  Vector solve(Vector x) const;

 private:
  std::size_t size_;
  std::vector<Vector> rows_;  ///< up to the diagonal; none for the identity
};

struct Copula {
  Cholesky factor;
  std::optional<double> df;  ///< of a t copula; else it is Gaussian
  CopulaFamily family = CopulaFamily::Elliptical;
  std::optional<Archimedean> archimedean;  ///< If it is set, only the factor's size counts.

  std::vector<Level> sample(Random& random) const;
};

/// The parameter that gives a Gaussian or a t copula this rank correlation.
double parameter_for_spearman(double spearman, std::optional<double> df);

}  // namespace mcsim::reference
