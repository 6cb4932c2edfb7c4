// Finds the quantiles and tail means that the `derived` section asks of an output.
#pragma once

#include <string>
#include <vector>

#include "models/syntax/model.hpp"

namespace mcsim {

/// Tells whether this calls quantile, tail_mean or lower_tail_mean, and no function or table of the user's hides it.
bool is_level_call(const Model& model, const Expr& expr);

/// Returns those calls that name the output or an element of it, in the order of Requests::derived_levels.
std::vector<const Expr*> level_calls(const Model& model, const std::string& output);

}  // namespace mcsim
