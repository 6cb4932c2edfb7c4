#include "models/sbml/formula.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "models/sbml/laws.hpp"
#include "models/syntax/names.hpp"

namespace mcsim::sbml {
namespace {

/// From the loosest to the tightest.
enum class Binding { Conditional, Or, And, Not, Comparison, Sum, Product, Sign, Power, Atom };
using enum Binding;

struct Formula {
  std::string text;
  Binding binding = Atom;

  /// In parentheses if it binds more loosely than `least`.
  std::string within(Binding least) const { return binding < least ? "(" + text + ")" : text; }
};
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
    {AST_LOGICAL_IMPLIES, 2, "not {0} or {1}", Or, Comparison},
};

/// An operator that stands between its arguments. One with an identity takes any number of them, as comparisons do.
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
  std::string trues;
  for (const Formula& part : parts) trues += (trues.empty() ? "" : " + ") + part.within(Product);
  return parts.empty() ? Formula{"0"} : Formula{"(" + trues + ") % 2 == 1", Comparison};
}

std::string filled(const char* pattern, const Formulas& parts, Binding least) {
  const auto argument = [&](std::size_t i) { return i < parts.size() ? parts[i].within(least) : ""; };
  return fmt::format(fmt::runtime(pattern), argument(0), argument(1));
}

Formula draw(const std::string& name, const Formulas& parts) {
  const Law& law = *find_law(name, parts.size());
  std::string text = filled(law.call, parts, Conditional);
  if (parts.size() > law.count) text += fmt::format(", lower={}, upper={}", parts[law.count].text, parts.back().text);
  return {text + ")"};
}

const Pattern* find_pattern(ASTNodeType_t op, std::size_t count) {
  const auto* found =
      std::ranges::find_if(kPatterns, [&](const Pattern& one) { return one.type == op && one.count == count; });
  return found == std::end(kPatterns) ? nullptr : found;
}

const Infix* find_infix(ASTNodeType_t op, std::size_t count) {
  const auto* found = std::ranges::find(kInfixes, op, &Infix::type);
  if (found == std::end(kInfixes)) return nullptr;
  return count == 2 || found->identity || found->binding == Comparison ? found : nullptr;
}

Formula applied(ASTNodeType_t op, const Formulas& parts) {
  if (op == AST_FUNCTION_PIECEWISE) return piecewise(parts);
  if (op == AST_LOGICAL_XOR) return exclusive_or(parts);
  if (op == AST_FUNCTION_MIN || op == AST_FUNCTION_MAX) {
    return parts.size() == 1 ? parts[0] : call(op == AST_FUNCTION_MIN ? "min" : "max", parts);
  }
  if (parts.size() == 2 && op == AST_FUNCTION_ROOT && (parts[0].text == "2" || parts[0].text == "3")) {
    return call(parts[0].text == "2" ? "sqrt" : "cbrt", {parts[1]});
  }
  if (parts.size() == 2 && op == AST_FUNCTION_LOG && (parts[0].text == "2" || parts[0].text == "10")) {
    return call("log" + parts[0].text, {parts[1]});
  }
  if (const Pattern* pattern = find_pattern(op, parts.size())) {
    return {filled(pattern->text, parts, pattern->arguments), pattern->result};
  }
  const Infix& infix = *find_infix(op, parts.size());
  if (parts.size() >= 2) return joined(parts, infix.symbol, infix.binding);
  if (infix.binding == Comparison) return {"1"};
  return parts.empty() ? Formula{infix.identity} : parts[0];
}

Formula write(const Math& math) {
  Formulas parts;
  std::size_t length = 0;
  for (const Math& arg : math.args) {
    Formula& part = parts.emplace_back(write(arg));
    // Our `and` and `or` give the operand that decides, where SBML's give 0 or 1.
    const bool is_truth = math.is_logical() && !math.is_comparison() && !math.is(AST_LOGICAL_NOT);
    if (is_truth && !arg.is_logical()) part = {part.within(Sum) + " != 0", Comparison};
    length += part.text.size();
    if (length > kLongestFormula) throw std::length_error("a formula of over 1 MB is not supported");
  }
  switch (math.kind) {
    case Math::Kind::Number:
      if (!math.name.empty()) return {math.name, Conditional};
      if (std::isnan(math.number)) return {kUndefined};
      return {fmt::format("{}", math.number), std::signbit(math.number) ? Sign : Atom};
    case Math::Kind::Time:
      return {"t"};
    case Math::Kind::Call:
      return call(math.name, parts);
    case Math::Kind::Round:
      return call("round", parts);
    case Math::Kind::Draw:
      return draw(math.name, parts);
    case Math::Kind::Operator:
      return applied(math.op, parts);
    default:
      return {math.name};
  }
}

}  // namespace

bool is_known_operator(ASTNodeType_t op, std::size_t arguments) {
  if (op == AST_FUNCTION_MIN || op == AST_FUNCTION_MAX) return arguments > 0;
  return op == AST_FUNCTION_PIECEWISE || op == AST_LOGICAL_XOR || find_pattern(op, arguments) ||
         find_infix(op, arguments);
}

std::string formula(const Math& math) { return write(math).text; }

std::string as_factor(const Math& math) { return write(math).within(Product); }

bool is_reserved(const std::string& word) {
  constexpr std::string_view kWords =
      " t dt step_index pi inf stop pass tally null Null NULL exp log log1p log2 log10 sqrt cbrt hypot abs sign floor"
      " ceil round lgamma min max sin cos tan sinh cosh tanh asin acos atan ";
  return is_keyword(word) || kWords.find(" " + word + " ") != std::string_view::npos;
}

}  // namespace mcsim::sbml
