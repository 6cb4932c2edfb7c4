// The copulas of Clayton, Gumbel and Frank.
#pragma once

#include <cstddef>

#include "models/syntax/model.hpp"
#include "validation/reference/special.hpp"
#include "validation/reference/value.hpp"

namespace mcsim::reference {

class Archimedean {
 public:
  /// Tau is Kendall's, and is neither 0, 1 nor -1.
  Archimedean(CopulaFamily family, double tau);

  /// Returns P(V <= v | U = u) for two members.
  double conditional(double u, double v) const;
  /// Two members are drawn by inverting that, and more from a variable that they share.
  Vector sample(std::size_t size, Random& random) const;

 private:
  CopulaFamily family_;
  long double theta_ = 0;
};

}  // namespace mcsim::reference
