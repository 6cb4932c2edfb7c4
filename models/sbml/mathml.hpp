// Reads MathML, with the model's function definitions.
#pragma once

#include <map>
#include <string>

#include "models/sbml/symbols.hpp"

namespace mcsim::sbml {

class MathReader {
 public:
  /// Adds the functions to the scenario, apart from those that are written out where they are called.
  MathReader(const Model& model, Symbols& symbols, Scenario& scenario, Report& report);

  /// `element` holds the math. A part with a fault is reported, and gives 0.
  Math read(const ASTNode& math, const SBase& element);

 private:
  struct Function {
    const FunctionDefinition* definition = nullptr;
    std::string law;          ///< Its annotation makes it a draw from this, and its own math is only a stand-in.
    bool is_rate_of = false;  ///< Its annotation makes it rateOf.
    bool is_looked_at = false, is_called = false;
    std::string name;  ///< This is empty unless it is an entry of `functions`.
  };
  struct Argument {
    Math value;
    const Symbol* symbol = nullptr;  ///< The call gave just this name.
  };
  struct Scope {
    const SBase& element;
    std::map<std::string, Argument> arguments;
  };

  void define(Function& function, int depth);
  bool is_self_contained(const ASTNode& node, const FunctionDefinition& definition, int depth);
  Math read(const ASTNode& node, const Scope& scope, int depth);
  Argument argument(const ASTNode& node, const Scope& scope, int depth);
  Math call(const ASTNode& node, const Scope& scope, int depth);
  Math rate_of(const ASTNode& node, const Scope& scope);
  Math refused(const Scope& scope, const std::string& what, const std::string& hint = {});

  Symbols& symbols_;
  Scenario& scenario_;
  Report& report_;
  std::map<std::string, Function> functions_;
  bool may_draw_ = false;
  long nodes_left_ = 0;
};

}  // namespace mcsim::sbml
