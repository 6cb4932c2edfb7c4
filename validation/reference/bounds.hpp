// What an expression's text says about the values that it can take.
#pragma once

#include "validation/reference/script.hpp"

namespace mcsim::reference {

struct Bounds {
  double low = -kInfinity, high = kInfinity;
};

/// Over all its elements. It knows conditions, constants and their arithmetic; all else is unbounded.
Bounds bounds_of(const Node& node, const Script& script);

}  // namespace mcsim::reference
