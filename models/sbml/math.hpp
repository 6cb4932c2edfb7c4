// From MathML to the text of an expression.
#pragma once

#include <functional>
#include <string>

#include "models/sbml/document.hpp"

namespace mcsim::sbml {

/// From the loosest to the tightest.
enum class Binding { Conditional, Or, And, Not, Comparison, Sum, Product, Sign, Power, Atom };

struct Formula {
  std::string text;
  Binding binding = Binding::Atom;

  /// In parentheses if it binds more loosely than `least`.
  std::string within(Binding least) const { return binding < least ? "(" + text + ")" : text; }
};

struct Scope {
  const SBase& element;  ///< that holds the math
  std::function<Formula(const std::string& id)> value;
  std::function<std::string(const std::string& id)> function;
};

Formula number(double value);

/// Throws Refusal, also for null.
Formula translate(const ASTNode* math, const Scope& scope);

/// Whether an id must be renamed: the language, YAML or a translation needs the word.
bool is_reserved(const std::string& word);

}  // namespace mcsim::sbml
