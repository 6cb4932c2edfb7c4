// Functions that run along a vector.
#pragma once

#include "models/ir/tensor.hpp"

namespace mcsim {

enum class Reduction { Sum, Product, Mean, Min, Max, Any, All };

/// Returns the result for no elements. A mean is a sum until it is divided.
double identity_of(Reduction reduction);
ir::Value combine(ir::Builder& builder, Reduction reduction, ir::Value so_far, ir::Value next);

/// Reduces all the elements, from first to last.
ir::Value reduce(ir::Builder& builder, Reduction reduction, const Tensor& values);

/// Among equal elements, the first one wins.
Tensor index_of_least(ir::Builder& builder, const Tensor& vector);
Tensor index_of_greatest(ir::Builder& builder, const Tensor& vector);
Tensor running_sums(ir::Builder& builder, const Tensor& vector);
Tensor running_products(ir::Builder& builder, const Tensor& vector);
Tensor differences(ir::Builder& builder, const Tensor& vector);
Tensor sorted(ir::Builder& builder, const Tensor& vector);
/// Gives the indices from that of the least element on. Equal elements keep their order.
Tensor sorting_order(ir::Builder& builder, const Tensor& vector);
/// Divides by one less than the number of elements, which must not be lazy.
Tensor sample_sd(ir::Builder& builder, const Tensor& values);

}  // namespace mcsim
