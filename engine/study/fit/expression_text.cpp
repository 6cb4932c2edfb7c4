#include "engine/study/fit/expression_text.hpp"

#include <fmt/core.h>

#include <cstddef>

namespace mcsim::fitting {
namespace {

/// An operand is put in brackets unless it binds at least as tightly as its place asks.
enum Binding { Loosest, Comparison, Sum, Product, Sign, Power, Tightest };

int binding_of(const Expr& e) {
  using enum Expr::Kind;
  if (e.kind == Binary) return e.ops[0] <= Operator::Subtract ? Sum : e.ops[0] == Operator::Power ? Power : Product;
  if (e.kind == Negate) return Sign;
  if (e.kind == Compare) return Comparison;
  return e.kind == Not || e.kind == And || e.kind == Or || e.kind == Conditional ? Loosest : Tightest;
}

std::string operand_text(const Expr& e, int least) {
  return binding_of(e) >= least ? expression_text(e) : "(" + expression_text(e) + ")";
}

std::string arguments_text(const Expr& e, std::size_t first) {
  std::string text;
  for (std::size_t i = first; i < e.args.size(); ++i) {
    const bool has_keyword = i < e.keywords.size() && !e.keywords[i].empty();
    text += (i > first ? ", " : "") + (has_keyword ? e.keywords[i] + "=" : "") + expression_text(e.args[i]);
  }
  return text;
}

}  // namespace

std::string expression_text(const Expr& expr) {
  using enum Expr::Kind;
  const int own = binding_of(expr);
  const auto part = [&](std::size_t i) { return operand_text(expr.args[i], own + (own < Tightest ? 1 : 0)); };
  switch (expr.kind) {
    case Number:
      return fmt::format("{}", expr.number);
    case Name:
      return expr.name;
    case Negate:
      return "-" + part(0);
    case Not:
      return "not " + part(0);
    case And:
      return part(0) + " and " + part(1);
    case Or:
      return part(0) + " or " + part(1);
    case Conditional:
      return part(1) + " if " + part(0) + " else " + part(2);
    case Call:
      return expr.name == kSliceCall ? part(0) + "[...]" : expr.name + "(" + arguments_text(expr, 0) + ")";
    case Index:
      return part(0) + "[" + arguments_text(expr, 1) + "]";
    case List:
      return "[" + arguments_text(expr, 0) + "]";
    case Comprehension:
      return fmt::format("[{} for {} in {}{}]", expression_text(expr.args[0]), expr.name, expression_text(expr.args[1]),
                         expr.args.size() > 2 ? " if " + expression_text(expr.args[2]) : "");
    case Binary:
    case Compare:
      break;
  }
  std::string text = own == Sum || own == Product ? operand_text(expr.args[0], own) : part(0);
  const char* space = own <= Sum ? " " : "";
  for (std::size_t i = 0; i < expr.ops.size(); ++i)
    text += fmt::format("{0}{1}{0}{2}", space, spelling(expr.ops[i]), part(i + 1));
  return text;
}

}  // namespace mcsim::fitting
