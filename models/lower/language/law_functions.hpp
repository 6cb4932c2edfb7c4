// cdf, ppf and log_density. Their first argument is a call of a distribution, which is not drawn.
#pragma once

#include <string_view>

#include "models/lower/language/context.hpp"

namespace mcsim {

inline bool is_law_function(std::string_view name) { return name == "cdf" || name == "ppf" || name == "log_density"; }

Tensor lower_law_function(const Expr& call, const Context& context);

}  // namespace mcsim
