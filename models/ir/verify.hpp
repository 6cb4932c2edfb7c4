// Checks a program against the rules that program.hpp and op.hpp state. The tests run it after every pass.
#pragma once

#include <optional>
#include <string>

#include "models/ir/program.hpp"

namespace mcsim::ir {

/// Describes the first rule that the program breaks, and where, or returns nothing if it breaks none. Rules that depend
/// on the values of a path are not checked: that a computed index is in range, that each element of an array is set
/// before it is read, that each column is recorded once, and that a site's draws are consecutive.
std::optional<std::string> verify(const Program& program);

}  // namespace mcsim::ir
