#pragma once

#include <string>

#include "models/syntax/tree.hpp"

namespace mcsim::fitting {

/// Writes an expression as a user would, to name a constraint in a result.
std::string expression_text(const Expr& expr);

}  // namespace mcsim::fitting
