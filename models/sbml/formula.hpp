// Writes math in the scenario language.
#pragma once

#include <string>

#include "models/sbml/math.hpp"

namespace mcsim::sbml {

/// Tells whether `formula` can write an operator with this many arguments.
bool is_known_operator(ASTNodeType_t op, std::size_t arguments);

/// Throws std::length_error for a text of over 1 MB.
std::string formula(const Math& math);

/// Does the same, in brackets unless the text can be the first factor of a product.
std::string as_factor(const Math& math);

/// Tells whether an id must be renamed, because the language, YAML or a formula needs the word.
bool is_reserved(const std::string& word);

}  // namespace mcsim::sbml
