// The language's functions of whole matrices, and slices. A matrix that has no answer gives NaNs.
#pragma once

#include <span>

#include "validation/reference/value.hpp"

namespace mcsim::reference {

Value transposed(const Value& matrix);
Value solved(const Value& matrix, const Value& sides);
Value inverted(const Value& matrix);
Value lower_factor(const Value& matrix);
/// Takes the arguments of kSliceCall.
Value sliced(std::span<const Value> x);

}  // namespace mcsim::reference
