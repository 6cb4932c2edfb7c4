// Lowers expressions. Arithmetic rounds as Python's does; only a product with a fresh draw is fused into its sum.
#pragma once

#include <string_view>

#include "models/lower/language/context.hpp"
#include "models/syntax/model.hpp"

namespace mcsim {

/// The result may be lazy: see Tensor::generate.
Tensor lower_expression(const Expr& expr, const Context& context);

/// `what` names the value, for the message if it is a vector.
ir::Value lower_number(const Expr& expr, const Context& context, std::string_view what);

/// Emits a Flag that is 1 if the number is not zero. A NaN fails the path.
ir::Value lower_condition(const Expr& expr, const Context& context);
ir::Value truth(ir::Builder& builder, ir::Value x);

Tensor apply_operator(ir::Builder& builder, Operator op, const Tensor& a, const Tensor& b);

/// Emits a Whole below `size`. Any other index fails the path.
ir::Value lower_index(const Expr& index, int size, const Context& context);

/// Tells whether the expression reads nothing but parameters and uniform bindings, and draws nothing.
bool is_constant(const Expr& expr, const Context& context);

// The functions below take expressions of parameters alone.

Tensor lower_constant(const Expr& expr, Lowering& lowering);
Tensor lower_constant(const Numbers& numbers, Lowering& lowering);
/// These throw InputError unless the values are finite.
double constant_number(const Expr& expr, Lowering& lowering, std::string_view what);
std::vector<double> constant_list(const Expr& expr, Lowering& lowering, std::string_view what);
double constant_whole(const Expr& expr, Lowering& lowering, std::string_view what, double least, double most);

}  // namespace mcsim
