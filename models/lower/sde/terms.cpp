#include "models/lower/sde/terms.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace mcsim {
namespace {

bool is_zero(const Expr& expr) { return expr.kind == Expr::Kind::Number && expr.number == 0; }

bool is_sum(const Expr& expr) {
  return expr.kind == Expr::Kind::Binary && (expr.ops[0] == Operator::Add || expr.ops[0] == Operator::Subtract);
}

[[noreturn]] void refuse_bare_term(const Expr& term) {
  throw InputError(term.at, "this term has no dt and no increment",
                   "a drift is multiplied by dt, and noise by an increment: mu*S*dt + sigma*S*dW");
}

[[noreturn]] void refuse_nonlinear(const Expr& expr) {
  throw InputError(expr.at, "an equation must be linear in dt and the increments, and this is not",
                   "dW already has the size sqrt(dt); to write a scheme of your own, use step");
}

}  // namespace

// The search goes into lets but not into functions, where dt is only the step's length and no increment.
bool SdeTerms::uses(const Expr& expr, const NameSet& increments) {
  return names_.reaches_any(expr, increments, Names::Through::Lets);
}

void SdeTerms::check(const Expr& right_side) {
  if (!is_differential(right_side) && !is_zero(right_side)) refuse_bare_term(right_side);
}

/// Checks the terms of a sum, the items of a list or the sides of a conditional, which stand from args[first] on.
void SdeTerms::check_each(const Expr& parent, std::size_t first) {
  for (std::size_t i = first; i < parent.args.size(); ++i) check(parent.args[i]);
}

bool SdeTerms::is_differential(const Expr& expr) {
  constexpr int kDeepest = 1000;
  if (!uses(expr, increments_)) return false;
  if (++depth_ > kDeepest) {
    throw InputError(expr.at,
                     fmt::format("this equation's terms and lets form a cycle, or are nested over {} deep", kDeepest));
  }
  const auto only = [&](std::size_t carrier) {
    for (std::size_t i = 0; i < expr.args.size(); ++i) {
      if (is_differential(expr.args[i]) != (i == carrier)) refuse_nonlinear(expr);
    }
  };
  const bool binary = expr.kind == Expr::Kind::Binary;
  const bool builtin = expr.kind == Expr::Kind::Call && names_.find(expr.name) == nullptr;
  if (const Expr* let = names_.let_named_by(expr)) {
    if (!checked_lets_.contains(expr.name)) is_differential(*let);
    checked_lets_.insert(expr.name);
  } else if (is_sum(expr) || expr.kind == Expr::Kind::List) {
    check_each(expr, 0);
  } else if (expr.kind == Expr::Kind::Conditional && !uses(expr.args[0], increments_)) {
    check_each(expr, 1);
  } else if ((binary && (expr.ops[0] == Operator::Multiply || expr.ops[0] == Operator::MatMul)) ||
             (builtin && (expr.name == "dot" || expr.name == "cross" || expr.name == "outer"))) {
    only(uses(expr.args[0], increments_) ? 0 : 1);
  } else if (expr.kind == Expr::Kind::Negate || expr.kind == Expr::Kind::Index ||
             expr.kind == Expr::Kind::Comprehension || (binary && expr.ops[0] == Operator::Divide) ||
             (builtin && (expr.name == "sum" || expr.name == "mean" || expr.name == "cumsum" || expr.name == "diff" ||
                          expr.name == kSliceCall))) {
    only(0);
  } else if (builtin && expr.name == "solve") {
    only(1);
  } else if (expr.kind != Expr::Kind::Name) {
    refuse_nonlinear(expr);
  }
  --depth_;
  return true;
}

std::optional<Expr> SdeTerms::part(const Expr& right_side, const NameSet& wanted) {
  lets_opened_ = 0;
  return part(right_side, wanted, true);
}

std::optional<Expr> SdeTerms::part(const Expr& expr, const NameSet& wanted, bool open_lets) {
  constexpr int kMostLetsOpened = 256;  // Written out, lets that each read the last one twice would have no end.
  if (!uses(expr, wanted)) return {};
  if (const Expr* let = names_.let_named_by(expr)) {
    return open_lets && ++lets_opened_ <= kMostLetsOpened ? part(*let, wanted, true) : expr;
  }
  if (is_sum(expr)) {
    std::optional<Expr> left = part(expr.args[0], wanted, open_lets);
    std::optional<Expr> right = part(expr.args[1], wanted, open_lets);
    if (!right) return left;
    if (!left && expr.ops[0] == Operator::Add) return right;
    Expr sum{.kind = left ? Expr::Kind::Binary : Expr::Kind::Negate, .at = expr.at, .ops = expr.ops};
    if (left) sum.args.push_back(std::move(*left));
    sum.args.push_back(std::move(*right));
    return sum;
  }
  Expr kept = expr;
  const bool generator = expr.kind == Expr::Kind::Call && expr.args[0].kind == Expr::Kind::Comprehension;
  const bool mixes_elements = (expr.kind == Expr::Kind::Call && !generator) || expr.kind == Expr::Kind::Index ||
                              (expr.kind == Expr::Kind::Binary && expr.ops[0] == Operator::MatMul);
  if (mixes_elements) return kept;
  // A let is not written out under a comprehension, whose variable could hide one of the let's names.
  open_lets = open_lets && expr.kind != Expr::Kind::Comprehension;
  for (Expr& argument : kept.args) {
    if (uses(argument, increments_)) argument = part(argument, wanted, open_lets).value_or(Expr{.at = argument.at});
  }
  return kept;
}

}  // namespace mcsim
