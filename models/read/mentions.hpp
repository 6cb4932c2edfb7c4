// Finds the names that a model's expressions refer to.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "models/syntax/model.hpp"

namespace mcsim {

/// Locals and functions' arguments are among them.
std::set<std::string> mentioned_names(const Model& model);
std::set<std::string> mentioned_names(const Expr& expr);

/// Tells whether the course of a path may depend on one of these parameters, and not only what the outputs make of it.
bool paths_depend_on(Model model, const std::vector<std::string>& parameters);

/// Returns a warning for each swept parameter that nothing uses, directly or through other parameters.
/// A result takes them with no positions, since its digest must not depend on the file's name or layout.
std::vector<std::string> sweep_warnings(const Model& model, bool with_positions = true);

}  // namespace mcsim
