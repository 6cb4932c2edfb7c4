#pragma once

#include "models/lower/language/context.hpp"
#include "models/lower/lower.hpp"

namespace mcsim {

/// Evaluates the numbers that an output's entry gives for its columns, each finite and at least `least`. One number
/// stands for all columns, and a series of a vector has a row for each time.
std::vector<double> for_each_column(Lowering& lowering, const Expr& expr, Shape shape, int times, double least);

/// Evaluates an output's `expect`, for each element of its value and then for each of its `times` (0 if it is no
/// series). The result is empty if the output has no `expect`.
std::vector<Expected> lower_expectation(Lowering& lowering, const Output& output, Shape shape, int times);

}  // namespace mcsim
