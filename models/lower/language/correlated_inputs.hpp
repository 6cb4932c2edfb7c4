// Finds out what a correlation needs to know of its inputs before they are drawn: their lengths and their laws.
#pragma once

#include <optional>

#include "models/lower/language/context.hpp"
#include "models/lower/language/group_laws.hpp"
#include "models/syntax/model.hpp"

namespace mcsim {

/// The name must be that of an input.
const Expr& input_call(const Lowering& lowering, const Named& member);

/// Tells whether it is a normal with no bounds, whose arguments change no correlation.
bool is_plain_normal(const Expr& call);

/// Adds a row for each element of the input, and returns its shape. That is nothing if an argument varies between paths
/// and the plan does not hold the input's length yet. With `is_observed`, the program will depend on the arguments.
/// Throws InputError unless the input is one distribution call.
std::optional<Shape> add_input_rows(Lowering& lowering, const Named& member, bool is_observed, GroupLaws& laws);

}  // namespace mcsim
