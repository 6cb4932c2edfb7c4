#include "models/lower/rare/progress.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "models/ir/what_if.hpp"
#include "models/lower/language/calls.hpp"
#include "models/lower/language/expression.hpp"
#include "models/lower/lowering.hpp"

namespace mcsim {

using ir::Value;
using Kind = Expr::Kind;

namespace {

/// Conditions that set each other off, or a very long chain of them, are followed no further than this.
constexpr int kMostNesting = 64, kMostVisits = 4096;

bool is_written_zero(const Expr& expr) { return expr.kind == Kind::Number && expr.number == 0; }

/// Gives the argument that decides whether pos(x), max(x, 0) or max(0, x) is above 0, or else null.
const Expr* clipped_argument(const Expr& call, const Context& context) {
  if (is_builtin_call(call, "pos", context) && call.args.size() == 1) return call.args.data();
  if (!is_builtin_call(call, "max", context) || call.args.size() != 2) return nullptr;
  return is_written_zero(call.args[1]) ? call.args.data() : is_written_zero(call.args[0]) ? &call.args[1] : nullptr;
}

/// It is above 0 where the comparison is as wanted.
Value margin_of(Operator op, Value a, Value b, bool is_wanted) {
  const Value margin = op == Operator::Equal       ? -abs(a - b)
                       : op == Operator::NotEqual  ? abs(a - b)
                       : op <= Operator::LessEqual ? b - a
                                                   : a - b;
  return is_wanted ? margin : -margin;
}

/// The conditions under which a statement runs, each with the side that it must be on.
using Guards = std::vector<std::pair<const Expr*, bool>>;

void for_each_guarded(const Statements& body, Guards& guards, const std::function<void(const Stmt&)>& visit) {
  for (const Stmt& statement : body) {
    visit(statement);
    for (const bool side : {true, false}) {
      if (statement.kind == Stmt::Kind::If) guards.emplace_back(statement.exprs.data(), side);
      for_each_guarded(side ? statement.body : statement.otherwise, guards, visit);
      if (statement.kind == Stmt::Kind::If) guards.pop_back();
    }
  }
}

bool assigns_to(const Stmt& statement, const std::string& name) {
  return (statement.kind == Stmt::Kind::Assign || statement.kind == Stmt::Kind::Update) &&
         assigned_name(statement).name == name;
}

}  // namespace

ProgressTracer::ProgressTracer(Lowering& lowering, const std::vector<OutputLayout>& outputs,
                               std::shared_ptr<const Clock> end)
    : lowering_(lowering),
      target_(rare_target(lowering.model, outputs)),
      output_(*std::ranges::find(lowering.model.outputs, lowering.model.rare->output.name, &Output::name)),
      end_(std::move(end)),
      probe_(lowering.builder.probe({ir::Probe::Kind::Progress})) {
  // This also starts the observers that the scenario's own progress needs.
  bool is_found = false;
  ir::Block unused;
  lowering.builder.in_path(unused, [&] { is_found = whole(end_).has_value(); });
  if (is_found) return;
  throw InputError(lowering.model.rare->output.at,
                   fmt::format("mcsim cannot tell how near a path is to making '{}' other than 0", output_.name),
                   fmt::format("write rare: {{output: {}, progress: ...}}, with a number that grows towards the event",
                               output_.name));
}

void ProgressTracer::emit_at_start(const std::shared_ptr<const Clock>& clock) {
  emit(clock, false);
  is_at_start_ = false;
}

void ProgressTracer::emit_after_step(const std::shared_ptr<const Clock>& clock) { emit(clock, false); }

void ProgressTracer::emit_at_end() { emit(end_, true); }

void ProgressTracer::emit(const std::shared_ptr<const Clock>& clock, bool may_draw) {
  ir::Builder& builder = lowering_.builder;
  const auto greatest = [&] {
    const Tensor all = whole(clock).value().stored(builder);
    const ir::Variable best = builder.variable();
    builder.set(best, -kFullProgress);
    for_each_element(builder, all.shape(), [&](Value row, Value column) {
      const Value one = all.at(row, column);
      builder.set(best, select(one > builder.get(best), min(one, kFullProgress), builder.get(best)));
    });
    return std::vector{builder.get(best)};
  };
  builder.trace(probe_, ir::what_if(builder, greatest, {}, may_draw).value_or(std::vector{Value(0)}));
}

ProgressTracer::Found ProgressTracer::whole(const std::shared_ptr<const Clock>& clock) {
  context_ = lowering_.on_path("outputs." + output_.name, never_constant(lowering_.builder, clock));
  context_.observers = std::make_shared<ObserverCursor>(ObserverCursor{&own_observers_, 0, true});
  visits_ = 0;
  // With a single time there is nothing to follow, and a tail's own value is the best guide.
  const std::optional<Expr>& own = lowering_.model.rare->progress;
  if (target_.is_tail() && (!own || lowering_.timeline == nullptr)) return of_tail(output_.value);
  if (!own) return towards(output_.value, true);
  lowering_.progress_follows_path = lowering_.timeline != nullptr;
  context_.entry = "rare";
  return lower_number(*own, context_.without_draws("the progress of 'rare'"), "the progress of 'rare'");
}

Tensor ProgressTracer::value_of(const Expr& expr) { return lower_expression(expr, context_).stored(lowering_.builder); }

const Expr& ProgressTracer::behind_lets(const Expr& expr) const {
  const Expr* found = &expr;
  while (const Expr* let = lowering_.names.let_named_by(*found)) found = let;
  return *found;
}

bool ProgressTracer::draws(const Expr& expr) const {
  return std::ranges::any_of(lowering_.names.reached_by(expr), [&](const std::string& name) {
    return name.ends_with('(') &&
           is_distribution_call({.kind = Kind::Call, .name = name.substr(0, name.size() - 1)}, context_);
  });
}

ProgressTracer::Found ProgressTracer::joined(ir::Op op, const Found& a, const Found& b) {
  if (!a || !b) return a ? a : b;
  ir::Builder& builder = lowering_.builder;
  return elementwise(builder, {*a, *b}, [op](const auto& x) { return compute(op, x); }).stored(builder);
}

/// Where the value is 0, the way to its being more takes over, so that paths with nothing yet still differ.
ProgressTracer::Found ProgressTracer::of_tail(const Expr& value) {
  const Found approach = draws(value) ? Found() : towards(value, true);
  lowering_.progress_follows_path = false;
  const Value own = value_of(value).scalar();
  if (!approach || !approach->is_scalar() || target_.side < 0) return Tensor(target_.side * own);
  return Tensor(select(equal(own, 0) & (approach->scalar() < 0), approach->scalar(), own));
}

ProgressTracer::Found ProgressTracer::towards(const Expr& expr, bool is_wanted) {
  if (depth_ >= kMostNesting || ++visits_ > kMostVisits) return {};
  ++depth_;
  const auto both = [&](bool needs_both) {
    const Found first = towards(expr.args[0], is_wanted), second = towards(expr.args[1], is_wanted);
    return joined(needs_both == is_wanted ? ir::Op::Min : ir::Op::Max, first, second);
  };
  Found found;
  if (expr.kind == Kind::Name) found = of_name(expr, is_wanted);
  if (expr.kind == Kind::Call) found = of_call(expr, is_wanted);
  if (expr.kind == Kind::Compare) found = of_comparison(expr, is_wanted);
  if (expr.kind == Kind::Not || expr.kind == Kind::Negate)
    found = towards(expr.args[0], is_wanted == (expr.kind == Kind::Negate));
  if (expr.kind == Kind::And || expr.kind == Kind::Or) found = both(expr.kind == Kind::And);
  if (expr.kind == Kind::Binary) {
    const Operator op = expr.ops[0];
    const bool is_complement =
        op == Operator::Subtract && expr.args[0].kind == Kind::Number && expr.args[0].number == 1;
    found = is_complement                                     ? towards(expr.args[1], !is_wanted)
            : op == Operator::Divide || op == Operator::Power ? towards(expr.args[0], is_wanted)
                                                              : both(op == Operator::Multiply);
  }
  if (expr.kind == Kind::Conditional && is_wanted) {
    for (const int side : {1, 2}) {
      if (is_written_zero(expr.args[side])) continue;
      const Found condition = towards(expr.args[0], side == 1), value = towards(expr.args[side], true);
      found = joined(ir::Op::Max, found, joined(ir::Op::Min, condition, value));
    }
  }
  --depth_;
  return found;
}

ProgressTracer::Found ProgressTracer::of_name(const Expr& name, bool is_wanted) {
  if (const Expr* let = lowering_.names.let_named_by(name)) return towards(*let, is_wanted);
  if (!lowering_.names.is(name.name, Names::Kind::Input)) return latched(name, is_wanted, of_flag(name, true));
  const Expr& definition = lowering_.model.inputs[lowering_.names.find(name.name)->index].value;
  if (is_builtin_call(definition, "bernoulli", context_))
    return apply_operator(lowering_.builder, Operator::Multiply, value_of(name), Value(is_wanted ? 1 : -1))
        .stored(lowering_.builder);
  return draws(definition) ? Found() : towards(definition, is_wanted);
}

ProgressTracer::Found ProgressTracer::of_call(const Expr& call, bool is_wanted) {
  ir::Builder& builder = lowering_.builder;
  const auto is = [&](std::string_view name) { return is_builtin_call(call, name, context_) && !call.args.empty(); };
  if (const Expr* argument = clipped_argument(call, context_))
    return apply_operator(builder, Operator::Multiply, value_of(*argument), Value(is_wanted ? 1 : -1)).stored(builder);
  if (is("ever") || is("path_max")) return latched(call, is_wanted, towards(call.args[0], true));
  if (is("crossed_above") || is("crossed_below")) {
    const Tensor level = value_of(call.args[is("crossed_above") ? 1 : 0]);
    const Tensor margin =
        apply_operator(builder, Operator::Subtract, value_of(call.args[is("crossed_above") ? 0 : 1]), level);
    return latched(call, is_wanted, margin.stored(builder));
  }
  if (is("integral") || is("path_mean") || is("at")) return latched(call, is_wanted, towards(call.args[0], true));
  const bool needs_all = is("all") || is("min") || is("prod");
  if (!needs_all && !is("any") && !is("max") && !is("sum") && !is("mean") && !is("abs") && !is("sqrt")) return {};
  const ir::Op op = needs_all == is_wanted ? ir::Op::Min : ir::Op::Max;
  Found found;
  for (const Expr& argument : call.args) found = joined(op, found, towards(argument, is_wanted));
  if (!found || found->shape().rank != 1 || call.args.size() > 1) return found;
  return Tensor(fold(builder, found->shape().size(), false, (*found)[0], [&](Value so_far, Value i) {
    return compute(op, {so_far, (*found)[i]});
  }));
}

ProgressTracer::Found ProgressTracer::of_comparison(const Expr& comparison, bool is_wanted) {
  ir::Builder& builder = lowering_.builder;
  const auto margins = [&](std::size_t i, const Tensor& a, const Tensor& b) {
    return elementwise(builder, {a, b},
                       [&](const auto& x) { return margin_of(comparison.ops[i], x[0], x[1], is_wanted); })
        .stored(builder);
  };
  // Some sides say only whether a thing has happened, so the way towards that thing stands in for them.
  for (std::size_t i = 0; i < 2 && comparison.ops.size() == 1 && lowering_.timeline != nullptr; ++i) {
    const Expr &side = behind_lets(comparison.args[i]), &other = comparison.args[1 - i];
    const auto is = [&](std::string_view name) { return is_builtin_call(side, name, context_); };
    if (is("path_max") || is("path_min")) {
      const Tensor now = value_of(side.args[0]), level = value_of(other);
      return latched(comparison, is_wanted, i == 0 ? margins(0, now, level) : margins(0, level, now));
    }
    const bool wants_less = (comparison.ops[0] <= Operator::LessEqual) == ((i == 0) == is_wanted);
    if (is("ever") || is("first_time")) {
      Found approach = towards(side.args[0], true);
      if (approach && is("first_time") && wants_less) {
        approach = elementwise(builder, {*approach, context_.clock->t(), value_of(other)}, [](const auto& x) {
                     return select(x[1] > x[2], -kFullProgress, x[0]);
                   }).stored(builder);
      }
      return latched(comparison, is_wanted, approach);
    }
    if (const Found flag = of_flag(side, false)) return latched(comparison, is_wanted, flag);
    if (side.kind != Kind::Name || side.name != "t" || lowering_.names.find("t") != nullptr || !wants_less) continue;
    if (Found stops = of_guards([](const Stmt& s) { return s.kind == Stmt::Kind::Stop; })) return stops;
  }
  Found found;
  Tensor left = value_of(comparison.args[0]);
  for (std::size_t i = 0; i < comparison.ops.size(); ++i) {
    Tensor right = value_of(comparison.args[i + 1]);
    found = joined(is_wanted ? ir::Op::Min : ir::Op::Max, found, margins(i, left, right));
    left = std::move(right);
  }
  return found;
}

/// A flag is a state that statements alone change, and only to plain numbers unless `takes_any_value`.
ProgressTracer::Found ProgressTracer::of_flag(const Expr& name, bool takes_any_value) {
  const Model& model = lowering_.model;
  if (name.kind != Kind::Name || !lowering_.names.is(name.name, Names::Kind::State) ||
      std::ranges::count(model.sde, name.name, &Definition::name) > 0)
    return {};
  bool is_flag = true;
  for (const Statements* body : bodies_of(model)) {
    for_each_stmt(*body, [&](const Stmt& s) {
      if (assigns_to(s, name.name))
        is_flag = is_flag && s.kind == Stmt::Kind::Assign && s.exprs[1].kind == Kind::Number;
    });
  }
  if (!is_flag && !takes_any_value) return {};
  return of_guards([&](const Stmt& s) { return assigns_to(s, name.name); });
}

/// Gives the progress towards the running of any such statement, by the conditions that can be read outside of it.
ProgressTracer::Found ProgressTracer::of_guards(const std::function<bool(const Stmt&)>& is_guarded) {
  Found found;
  const auto search = [&](const Statements& body, Guards guards) {
    NameSet locals = assigned_names(body);
    for_each_stmt(body, [&](const Stmt& s) {
      if (s.kind == Stmt::Kind::For) locals.insert(s.name);
    });
    std::erase_if(locals, [&](const std::string& name) { return lowering_.names.is(name, Names::Kind::State); });
    locals.insert("dt");
    for_each_guarded(body, guards, [&](const Stmt& s) {
      if (!is_guarded(s)) return;
      Found all;
      for (const auto& [condition, side] : guards) {
        if (!draws(*condition) && !lowering_.names.reaches_any(*condition, locals))
          all = joined(ir::Op::Min, all, towards(*condition, side));
      }
      found = joined(ir::Op::Max, found, all);
    });
  };
  // A guard that reads a flag would lead back here.
  if (std::exchange(is_in_guards_, true)) return {};
  if (lowering_.model.step) search(*lowering_.model.step, {});
  for (const Event& event : lowering_.model.events)
    search(event.body, event.when ? Guards{{&*event.when, true}} : Guards());
  is_in_guards_ = false;
  lowering_.progress_follows_path = lowering_.progress_follows_path || found;
  return found;
}

/// The condition changes once on a path, and `approach` leads to that change. So if it is as wanted at the start, what
/// is rare is that it stays so, and time is the progress.
ProgressTracer::Found ProgressTracer::latched(const Expr& condition, bool is_wanted, const Found& approach) {
  if (!approach) return {};
  ir::Builder& builder = lowering_.builder;
  lowering_.progress_follows_path = true;
  const Tensor holds = elementwise(builder, {value_of(condition)}, [&](const auto& x) {
                         return is_wanted ? not_equal(x[0], 0) : equal(x[0], 0);
                       }).stored(builder);
  if (is_at_start_) (held_at_start_[&condition] = Place(builder, holds.shape())).write(holds);
  return elementwise(builder, {holds, held_at_start_.at(&condition).read(), *approach, context_.clock->t()},
                     [](const auto& x) {
                       const Value is_met = x[0] > 0;
                       return select(x[1] > 0, select(is_met, x[3], -kFullProgress),
                                     select(is_met, kFullProgress, x[2]));
                     })
      .stored(builder);
}

}  // namespace mcsim
