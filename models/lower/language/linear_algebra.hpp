// Products and norms. Their sums use fused multiply-adds, first term to last.
#pragma once

#include "models/ir/tensor.hpp"

namespace mcsim {

/// Emits a @ b, for vectors and matrices on either side. The result is not lazy.
Tensor matrix_product(ir::Builder& builder, const Tensor& a, const Tensor& b);
Tensor cross_product(ir::Builder& builder, const Tensor& a, const Tensor& b);
Tensor outer_product(ir::Builder& builder, const Tensor& a, const Tensor& b);
/// A vector stays as it is. The argument must not be lazy, and the result is not.
Tensor transposed(ir::Builder& builder, const Tensor& matrix);
Tensor euclidean_norm(ir::Builder& builder, const Tensor& vector);
Tensor normalized(ir::Builder& builder, const Tensor& vector);

}  // namespace mcsim
