// Independent Brownian motions that remember their values, so that runs on different steps can follow the same ones.
#pragma once

#include <cstddef>

#include "validation/reference/special.hpp"
#include "validation/reference/value.hpp"

namespace mcsim::reference {

/// It is quickest if the run with the shortest steps comes first.
class BrownianPath {
 public:
  /// Forgets the last path.
  void restart(double start, std::size_t factors);
  Vector increments(double from, double to);

  Random random;  ///< A run also draws from it whatever else it needs in each step.

 private:
  /// Gives the place of this time's values, and draws them first if they are new.
  std::size_t place_of(double t);

  std::size_t factors_ = 0;
  Vector times_, values_;
};

}  // namespace mcsim::reference
