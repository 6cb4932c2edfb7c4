// Checks the locals of a block of statements: each is set before it is read, and is read.
#pragma once

#include "models/lower/language/context.hpp"
#include "models/lower/language/names.hpp"

namespace mcsim {

/// Checks and returns the locals of a step or an event, or of `function`. Throws InputError.
Frame check_locals(const Statements& body, const Names& names, const Function* function = nullptr);

}  // namespace mcsim
