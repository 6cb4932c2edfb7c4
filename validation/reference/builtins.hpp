// The language's functions of numbers and vectors, on libm.
#pragma once

#include <span>
#include <string_view>

#include "validation/reference/value.hpp"

namespace mcsim::reference {

using Builtin = Value (*)(std::span<const Value>);

/// Null if there is none of that name.
Builtin find_builtin(std::string_view name);

/// Unlike std::min and std::max, these pass a NaN on.
inline double least(double a, double b) { return a < b || a != a ? a : b; }
inline double greatest(double a, double b) { return a > b || a != a ? a : b; }

}  // namespace mcsim::reference
