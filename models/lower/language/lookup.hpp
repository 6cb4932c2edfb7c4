// Looks names up. Loop variables and arguments hide locals, which hide the model's names, which hide built-in ones.
#pragma once

#include "models/lower/language/context.hpp"

namespace mcsim {

Tensor look_up(const Expr& name, const Context& context);

const Binding* find_binding(const std::string& name, const Context& context);

/// Tells whether a name from Names::reached_by has the same value for all paths and at all times.
bool is_constant_name(const std::string& name, const Context& context);

/// Lists the names that can be read here, for a hint.
std::vector<std::string> visible_names(const Context& context);

}  // namespace mcsim
