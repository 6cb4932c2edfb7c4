// The built-in functions of numbers and vectors.
#pragma once

#include "models/lower/language/context.hpp"

namespace mcsim {

/// Nothing if there is no such function.
std::optional<Tensor> lower_builtin(const Expr& call, const Context& context);

std::vector<std::string> plain_builtin_names();

}  // namespace mcsim
