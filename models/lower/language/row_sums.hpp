// The product of a matrix and a long vector, several rows at a time, so that each element is read once for all of them.
#pragma once

#include <functional>

#include "models/ir/tensor.hpp"

namespace mcsim {

struct RowSums {
  /// Gives the value that a row's sum starts from.
  std::function<ir::Value(ir::Value row)> start;
  /// If set, the matrix holds only zeros from its diagonal on, and most of them are passed over.
  bool is_strictly_lower = false;

  /// Emits each row's start, with matrix[row, j] * vector[j] fused into it for j = 0, 1, and so on. Neither tensor may
  /// be lazy.
  Tensor of(ir::Builder& builder, const Tensor& matrix, const Tensor& vector) const;
};

}  // namespace mcsim
