// Parts of vectors and matrices.
#pragma once

#include "models/lower/language/context.hpp"

namespace mcsim {

/// Lowers a call of kSliceCall. The ends act as Python's do, and must be known before the run.
Tensor lower_slice(const Expr& call, const Context& context);

}  // namespace mcsim
