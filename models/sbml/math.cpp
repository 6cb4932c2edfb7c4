#include "models/sbml/math.hpp"

#include <fmt/core.h>

#include <cmath>

#include "models/syntax/names.hpp"
#include "models/syntax/parse.hpp"

namespace mcsim::sbml {
namespace {

using enum Binding;
using Formulas = std::vector<Formula>;

constexpr std::size_t kLongestFormula = 1U << 20U;
constexpr const char* kUndefined = "(inf - inf)";

/// An operator of a fixed number of arguments, each of which binds at least as tightly as `arguments`.
struct Pattern {
  ASTNodeType_t type;
  unsigned count;
  const char* text;
  Binding result = Atom, arguments = Conditional;
};

constexpr Pattern kPatterns[] = {
    {AST_CONSTANT_E, 0, "exp(1)"},
    {AST_CONSTANT_PI, 0, "pi"},
    {AST_CONSTANT_TRUE, 0, "1"},
    {AST_CONSTANT_FALSE, 0, "0"},
    {AST_NAME_AVOGADRO, 0, "6.02214179e23"},  // the value that Level 3 fixes
    {AST_MINUS, 1, "-{0}", Sign, Power},
    {AST_POWER, 2, "{0}**{1}", Power, Atom},
    {AST_FUNCTION_POWER, 2, "{0}**{1}", Power, Atom},
    {AST_FUNCTION_ROOT, 1, "sqrt({0})"},
    {AST_FUNCTION_ROOT, 2, "{1}**(1/{0})", Power, Atom},
    {AST_FUNCTION_LOG, 1, "log10({0})"},
    {AST_FUNCTION_LOG, 2, "log({1}, {0})"},
    {AST_FUNCTION_LN, 1, "log({0})"},
    {AST_FUNCTION_EXP, 1, "exp({0})"},
    {AST_FUNCTION_ABS, 1, "abs({0})"},
    {AST_FUNCTION_FLOOR, 1, "floor({0})"},
    {AST_FUNCTION_CEILING, 1, "ceil({0})"},
    {AST_FUNCTION_FACTORIAL, 1, "round(exp(lgamma({0} + 1)))", Atom, Sum},
    {AST_FUNCTION_QUOTIENT, 2, "sign({0}/{1})*(abs({0})//abs({1}))", Product, Sign},  // both round toward zero
    {AST_FUNCTION_REM, 2, "sign({0})*(abs({0}) % abs({1}))", Product},
    {AST_FUNCTION_SIN, 1, "sin({0})"},
    {AST_FUNCTION_COS, 1, "cos({0})"},
    {AST_FUNCTION_TAN, 1, "tan({0})"},
    {AST_FUNCTION_SEC, 1, "1/cos({0})", Product},
    {AST_FUNCTION_CSC, 1, "1/sin({0})", Product},
    {AST_FUNCTION_COT, 1, "1/tan({0})", Product},
    {AST_FUNCTION_SINH, 1, "sinh({0})"},
    {AST_FUNCTION_COSH, 1, "cosh({0})"},
    {AST_FUNCTION_TANH, 1, "tanh({0})"},
    {AST_FUNCTION_SECH, 1, "1/cosh({0})", Product},
    {AST_FUNCTION_CSCH, 1, "1/sinh({0})", Product},
    {AST_FUNCTION_COTH, 1, "1/tanh({0})", Product},
    {AST_FUNCTION_ARCSIN, 1, "asin({0})"},
    {AST_FUNCTION_ARCCOS, 1, "acos({0})"},
    {AST_FUNCTION_ARCTAN, 1, "atan({0})"},
    {AST_FUNCTION_ARCSEC, 1, "acos(1/{0})", Atom, Sign},
    {AST_FUNCTION_ARCCSC, 1, "asin(1/{0})", Atom, Sign},
    {AST_FUNCTION_ARCCOT, 1, "atan(1/{0})", Atom, Sign},
    {AST_FUNCTION_ARCSINH, 1, "sign({0})*log1p(abs({0}) + {0}**2/(1 + hypot({0}, 1)))", Product, Atom},
    {AST_FUNCTION_ARCCOSH, 1, "log({0} + sqrt({0} - 1)*sqrt({0} + 1))", Atom, Product},
    {AST_FUNCTION_ARCTANH, 1, "(log1p({0}) - log1p(-{0}))/2", Product, Power},
    {AST_FUNCTION_ARCSECH, 1, "log((1 + sqrt(1 - {0}**2))/{0})", Atom, Atom},
    {AST_FUNCTION_ARCCSCH, 1, "sign({0})*log1p((1 + 1/(abs({0}) + hypot({0}, 1)))/abs({0}))", Product},
    {AST_FUNCTION_ARCCOTH, 1, "(log1p(1/{0}) - log1p(-1/{0}))/2", Product, Sign},
    {AST_LOGICAL_NOT, 1, "not {0}", Not, Sum},
    {AST_LOGICAL_IMPLIES, 2, "not {0} or {1}", Or, Sum},
};

/// An operator that stands between its arguments. One with an identity takes any number of them.
struct Infix {
  ASTNodeType_t type;
  const char* symbol;
  Binding binding;
  const char* identity = nullptr;
};

constexpr Infix kInfixes[] = {
    {AST_PLUS, " + ", Sum, "0"},
    {AST_MINUS, " - ", Sum},
    {AST_TIMES, "*", Product, "1"},
    {AST_DIVIDE, "/", Product},
    {AST_LOGICAL_AND, " and ", And, "1"},
    {AST_LOGICAL_OR, " or ", Or, "0"},
    {AST_RELATIONAL_EQ, " == ", Comparison},
    {AST_RELATIONAL_NEQ, " != ", Comparison},
    {AST_RELATIONAL_LT, " < ", Comparison},
    {AST_RELATIONAL_LEQ, " <= ", Comparison},
    {AST_RELATIONAL_GT, " > ", Comparison},
    {AST_RELATIONAL_GEQ, " >= ", Comparison},
};

Formula joined(const Formulas& parts, const char* symbol, Binding binding) {
  const auto tighter = static_cast<Binding>(static_cast<int>(binding) + 1);
  std::string text = parts[0].within(binding == Comparison ? tighter : binding);
  for (std::size_t i = 1; i < parts.size(); ++i) text += symbol + parts[i].within(tighter);
  return {text, binding};
}

Formula call(const std::string& name, const Formulas& arguments) {
  std::string text;
  for (const Formula& argument : arguments) text += (text.empty() ? "" : ", ") + argument.text;
  return {name + "(" + text + ")"};
}

/// Values alternate with their conditions, and the last may have none.
Formula piecewise(const Formulas& parts) {
  std::string text;
  for (std::size_t i = 0; i + 1 < parts.size(); i += 2) {
    text += fmt::format("{} if {} else ", parts[i].within(Or), parts[i + 1].within(Or));
  }
  return {text + (parts.size() % 2 == 1 ? parts.back().text : kUndefined), Conditional};
}

Formula exclusive_or(const Formulas& parts) {
  std::string trues = "0";
  for (const Formula& part : parts) trues += fmt::format(" + ({} != 0)", part.within(Sum));
  return {"(" + trues + ") % 2 == 1", Comparison};
}

Formula apply(const ASTNode& node, const Formulas& parts, const Scope& scope) {
  const ASTNodeType_t type = node.getType();
  const std::string name = node.getName() ? node.getName() : std::string(1, node.getCharacter());
  if (type == AST_NAME) return scope.value(name);
  if (type == AST_NAME_TIME) return {"t"};
  if (type == AST_FUNCTION) return call(scope.function(name), parts);
  if (type == AST_FUNCTION_PIECEWISE) return piecewise(parts);
  if (type == AST_LOGICAL_XOR) return exclusive_or(parts);
  if (type == AST_FUNCTION_DELAY) refuse(scope.element, "the function delay");
  if (type == AST_FUNCTION_RATE_OF) refuse(scope.element, "the function rateOf");
  if ((type == AST_FUNCTION_MIN || type == AST_FUNCTION_MAX) && !parts.empty()) {
    return parts.size() == 1 ? parts[0] : call(type == AST_FUNCTION_MIN ? "min" : "max", parts);
  }
  if (parts.size() == 2 && type == AST_FUNCTION_ROOT && (parts[0].text == "2" || parts[0].text == "3")) {
    return call(parts[0].text == "2" ? "sqrt" : "cbrt", {parts[1]});
  }
  if (parts.size() == 2 && type == AST_FUNCTION_LOG && (parts[0].text == "2" || parts[0].text == "10")) {
    return call("log" + parts[0].text, {parts[1]});
  }
  for (const Pattern& pattern : kPatterns) {
    if (pattern.type != type || pattern.count != parts.size()) continue;
    const auto argument = [&](std::size_t i) { return i < parts.size() ? parts[i].within(pattern.arguments) : ""; };
    return {fmt::format(fmt::runtime(pattern.text), argument(0), argument(1)), pattern.result};
  }
  for (const Infix& infix : kInfixes) {
    if (infix.type != type) continue;
    if (parts.size() < 2 && infix.identity) return parts.empty() ? Formula{infix.identity} : parts[0];
    const bool chains = infix.identity || infix.binding == Comparison;
    if (parts.size() == 2 || (parts.size() > 2 && chains)) return joined(parts, infix.symbol, infix.binding);
  }
  refuse(scope.element, fmt::format("the MathML operator '{}' with {} arguments", name.c_str(), parts.size()));
}

Formula literal(const ASTNode& node) {
  if (node.getType() == AST_INTEGER) return number(static_cast<double>(node.getInteger()));
  if (node.getType() == AST_RATIONAL) {
    return {fmt::format("{}/{}", node.getNumerator(), node.getDenominator()), Product};
  }
  // libSBML would multiply by a power of ten, and round twice.
  Formula result = number(node.getMantissa());
  if (node.getType() != AST_REAL_E || result.text.find_first_of("ei") != std::string::npos) {
    return number(node.getReal());
  }
  result.text += fmt::format("e{}", node.getExponent());
  return result;
}

Formula translate_node(const ASTNode& node, const Scope& scope, int depth) {
  if (depth > kMaxExpressionDepth) refuse(scope.element, fmt::format("math that is {} levels deep", depth));
  if (node.isNumber()) return literal(node);
  Formulas parts;
  for (unsigned i = 0; i < node.getNumChildren(); ++i) {
    parts.push_back(translate_node(*node.getChild(i), scope, depth + 1));
  }
  Formula result = apply(node, parts, scope);
  if (result.text.size() > kLongestFormula) refuse(scope.element, "a formula of over 1 MB");
  return result;
}

}  // namespace

Formula number(double value) {
  if (std::isnan(value)) return {kUndefined};
  return {fmt::format("{}", value), std::signbit(value) ? Sign : Atom};
}

Formula translate(const ASTNode* math, const Scope& scope) {
  if (math) return translate_node(*math, scope, 0);
  throw Refusal(scope.element.getLine(), fmt::format("this <{}> has no math", scope.element.getElementName()));
}

bool is_reserved(const std::string& word) {
  constexpr std::string_view kWords =
      " t dt step_index pi inf stop pass tally null Null NULL exp log log1p log2 log10 sqrt cbrt hypot abs sign floor"
      " ceil round lgamma min max sin cos tan sinh cosh tanh asin acos atan ";
  return is_keyword(word) || kWords.find(" " + word + " ") != std::string_view::npos;
}

}  // namespace mcsim::sbml
