#include "models/lower/time/watching.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <optional>

#include "models/lower/language/calls.hpp"
#include "models/lower/language/expression.hpp"
#include "models/lower/language/reductions.hpp"
#include "models/lower/lowering.hpp"
#include "models/lower/sde/system.hpp"

namespace mcsim {

using ir::Value;

namespace {

constexpr int kDeepestCondition = 1000;

Watch watch_of(const Model& model) { return model.time ? model.time->watch : Watch::Unsaid; }

bool is_order(Operator op) { return op != Operator::Equal && op != Operator::NotEqual; }

enum class Connective { None, Let, Not, Both, Either, Order, AnyOrAll };

Connective connective_of(const Expr& expr, Lowering& lowering) {
  const auto calls = [&](std::string_view name) {
    return is_builtin_call(expr, name, lowering.constants()) && expr.args.size() == 1;
  };
  if (expr.kind == Expr::Kind::Name && lowering.names.is(expr.name, Names::Kind::Let)) return Connective::Let;
  if (expr.kind == Expr::Kind::Not) return Connective::Not;
  if (expr.kind == Expr::Kind::And) return Connective::Both;
  if (expr.kind == Expr::Kind::Or) return Connective::Either;
  if (expr.kind == Expr::Kind::Compare && std::ranges::all_of(expr.ops, is_order)) return Connective::Order;
  const bool reduces = (calls("any") || calls("all")) && expr.args[0].kind != Expr::Kind::Comprehension;
  return reduces ? Connective::AnyOrAll : Connective::None;
}

Tensor combined(ir::Builder& builder, ir::Op op, const Tensor& a, const Tensor& b) {
  return elementwise(builder, {a, b}, [op](const auto& x) { return compute(op, x); }).stored(builder);
}

Tensor margin_of_chain(const Expr& chain, const Context& context) {
  ir::Builder& builder = context.builder();
  Tensor least;
  Tensor left = lower_expression(chain.args[0], context).stored(builder);
  for (std::size_t i = 0; i < chain.ops.size(); ++i) {
    const Tensor right = lower_expression(chain.args[i + 1], context).stored(builder);
    const bool is_less = chain.ops[i] == Operator::Less || chain.ops[i] == Operator::LessEqual;
    const Tensor margin = combined(builder, ir::Op::Subtract, is_less ? right : left, is_less ? left : right);
    least = i == 0 ? margin : combined(builder, ir::Op::Min, least, margin);
    left = right;
  }
  return least;
}

/// `of_lets` keeps the margins of the lets that have been met. One that is still being worked out has none.
Tensor margin_of(const Expr& condition, const NameSet& flowing, const Context& context,
                 std::map<std::string, std::optional<Tensor>>& of_lets, int depth) {
  Lowering& lowering = *context.lowering;
  ir::Builder& builder = lowering.builder;
  const auto part = [&](std::size_t i) { return margin_of(condition.args[i], flowing, context, of_lets, depth + 1); };
  switch (reads_any(lowering.names, condition, flowing) ? connective_of(condition, lowering) : Connective::None) {
    case Connective::Let: {
      std::optional<Tensor>& margin = of_lets[condition.name];
      if (margin) return *margin;
      if (depth > kDeepestCondition) {
        throw InputError(
            condition.at,
            fmt::format("the lets of this condition form a cycle, or are nested over {} deep", kDeepestCondition));
      }
      Context outside = context;
      outside.bindings = nullptr;
      outside.frame = nullptr;
      return *(margin = margin_of(*lowering.names.let_named_by(condition), flowing, outside, of_lets, depth + 1));
    }
    case Connective::Not:
      return combined(builder, ir::Op::Subtract, Value(0), part(0));
    case Connective::Both:
    case Connective::Either: {
      const Tensor first = part(0);
      return combined(builder, condition.kind == Expr::Kind::And ? ir::Op::Min : ir::Op::Max, first, part(1));
    }
    case Connective::Order:
      return margin_of_chain(condition, context);
    case Connective::AnyOrAll: {
      const Tensor each = part(0);
      const Reduction reduction = condition.name == "any" ? Reduction::Max : Reduction::Min;
      return each.is_scalar() ? each : reduce(builder, reduction, each);
    }
    case Connective::None:
      break;
  }
  constexpr double kHuge = 1e100;
  return elementwise(builder, {lower_expression(condition, context)},
                     [](const auto& x) { return select(equal(x[0], 0), -kHuge, kHuge); })
      .stored(builder);
}

}  // namespace

bool reads_time(Names& names, const Expr& expr) { return names.find("t") == nullptr && names.reaches_any(expr, {"t"}); }

bool reads_any(Names& names, const Expr& expr, const NameSet& wanted) { return names.reaches_any(expr, wanted); }

void check_watch(const Lowering& lowering) {
  const Model& model = lowering.model;
  if (!model.time) return;
  const Time& time = *model.time;
  if (time.watch == Watch::Dates && !model.reactions.empty() && model.sde.empty() && !model.step) {
    throw InputError(time.at, "reactions are watched all the time, so they take no watch: dates",
                     "leave it out; at(x, time) looks at one time");
  }
  if (time.watch == Watch::Always && !has_equations(model) && model.step) {
    throw InputError(time.at, "a step with no sde has no path between its dates, so it takes no watch: always",
                     "leave it out, or write the dynamics under sde");
  }
  if (time.watch == Watch::Dates && !gives_dates(model)) {
    throw InputError(time.at, "watch: dates needs dates, and time has none", "give time steps, dt or points");
  }
}

Looks looks_at(Lowering& lowering, const Expr& watched, std::string_view what) {
  const Model& model = lowering.model;
  const bool has_time = reads_time(lowering.names, watched);
  if (steps_by_firings(model)) return has_time ? Looks::Always : Looks::AtPoints;
  if (!has_equations(model)) return Looks::AtPoints;

  const Watch watch = watch_of(model);
  if (watch == Watch::Dates || (watch == Watch::Unsaid && !model.run.refines() && !lowering.uses_solver))
    return Looks::AtDates;
  for (const Definition& equation : model.sde) {
    if (watch == Watch::Always || !gives_dates(model)) break;
    if (!reads_any(lowering.names, watched, {equation.name})) continue;
    throw InputError(watched.at,
                     fmt::format("{} could watch '{}' at all times, or at the start and the dates alone, and time "
                                 "does not say which",
                                 what, equation.name),
                     "under time, add watch: always for the continuous path (a first passage), or watch: dates (a "
                     "barrier that is checked weekly)");
  }
  return has_time || reads_any(lowering.names, watched, lowering.flowing) ? Looks::Always : Looks::AtPoints;
}

Tensor margin_of(const Expr& condition, const NameSet& flowing, const Context& context) {
  std::map<std::string, std::optional<Tensor>> of_lets;
  return margin_of(condition, flowing, context, of_lets, 0);
}

bool has_margin(Lowering& lowering, const Expr& condition, const NameSet& flowing) {
  bool has = true;
  lowering.names.search(condition, [&](const Expr& part) {
    if (!has || !reads_any(lowering.names, part, flowing)) return false;
    const Connective connective = connective_of(part, lowering);
    if (connective == Connective::None && part.kind == Expr::Kind::Compare && has_equations(lowering.model)) {
      const auto is_flowing = [&](const Expr& x) { return x.kind == Expr::Kind::Name && flowing.contains(x.name); };
      if (part.ops == std::vector{Operator::Equal} && std::ranges::any_of(part.args, is_flowing)) {
        throw InputError(part.at, "a state that moves all the time passes a level without being seen to equal it",
                         "write >= or <=, for the side that it is to reach");
      }
    }
    has = connective != Connective::None;
    return has && connective != Connective::Order;
  });
  return has;
}

}  // namespace mcsim
