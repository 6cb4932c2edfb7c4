#pragma once

#include <cstddef>
#include <vector>

namespace mcsim {

struct Eigensystem {
  std::vector<double> values;   ///< They are in no order.
  std::vector<double> vectors;  ///< Row k is the unit vector of values[k].
};

/// Decomposes a symmetric n x n matrix, with the same bits on every machine.
Eigensystem symmetric_eigensystem(std::vector<double> matrix, std::size_t n);

}  // namespace mcsim
