// The built-in functions of numbers and vectors.
#pragma once

#include "models/lower/language/context.hpp"

namespace mcsim {

/// Returns nothing if there is no such built-in function.
std::optional<Tensor> lower_builtin(const Expr& call, const Context& context);

std::vector<std::string> plain_builtin_names();

}  // namespace mcsim
