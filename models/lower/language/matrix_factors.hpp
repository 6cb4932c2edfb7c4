// Solves linear systems and factors matrices. The work is done in setup where it depends on parameters alone.
#pragma once

#include "models/ir/tensor.hpp"

namespace mcsim {

// Each throws InputError for a wrong shape, and fails the path for a matrix that has no answer. No result is lazy.

/// Emits the x for which a @ x is b, a vector or a matrix.
Tensor solution(ir::Builder& builder, const Tensor& a, const Tensor& b);
Tensor inverse(ir::Builder& builder, const Tensor& a);
/// Emits the lower triangular L for which L @ transpose(L) is a. A singular matrix gives columns of zeros.
Tensor cholesky_factor(ir::Builder& builder, const Tensor& a);

}  // namespace mcsim
