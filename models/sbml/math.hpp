// The converter's expressions. Their operators are MathML's, and their names are those of the scenario.
#pragma once

#include <sbml/common/libsbml-namespace.h>
#include <sbml/math/ASTNodeType.h>

#include <string>
#include <vector>

LIBSBML_CPP_NAMESPACE_USE;  // some builds of libSBML have a namespace

namespace mcsim::sbml {

struct Math {
  /// An Argument is one of the function whose body this is. A Draw is named as in the package `distrib`.
  enum class Kind { Number, Name, Argument, Time, Call, Draw, Round, Operator };
  Kind kind = Kind::Number;
  double number = 0;
  std::string name;  ///< A Number that has one is written so.
  ASTNodeType_t op = AST_UNKNOWN;
  std::vector<Math> args;

  bool is(ASTNodeType_t type) const { return op == type; }
  bool is_number(double value) const { return kind == Kind::Number && number == value; }
  bool is_comparison() const { return op >= AST_RELATIONAL_EQ && op <= AST_RELATIONAL_NEQ; }

  /// Tells whether its form makes it 0 or 1.
  bool is_logical() const {
    return is_comparison() || (op >= AST_LOGICAL_AND && op <= AST_LOGICAL_XOR) || is(AST_LOGICAL_IMPLIES) ||
           is(AST_CONSTANT_TRUE) || is(AST_CONSTANT_FALSE);
  }
};

inline Math number(double value) { return {.number = value}; }
inline Math named(std::string name) { return {.kind = Math::Kind::Name, .name = std::move(name)}; }
inline Math rounded(const Math& value) {
  return value.is_number(0) ? value : Math{.kind = Math::Kind::Round, .args = {value}};
}
inline Math operation(ASTNodeType_t op, std::vector<Math> args) {
  return {.kind = Math::Kind::Operator, .op = op, .args = std::move(args)};
}

// These leave out a factor of 1 and a term of 0, and write x*(a*b) as x*a*b.
Math operator*(const Math& a, const Math& b);
Math operator/(const Math& a, const Math& b);
Math operator+(const Math& a, const Math& b);
Math operator-(const Math& a, const Math& b);

/// Calls `visit` with every node, the root first.
template <class Visit>
void for_each_node(const Math& math, const Visit& visit) {
  visit(math);
  for (const Math& arg : math.args) for_each_node(arg, visit);
}

}  // namespace mcsim::sbml
