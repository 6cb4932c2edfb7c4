#include "models/lower/language/statements.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "models/lower/language/comprehension.hpp"
#include "models/lower/language/expression.hpp"
#include "models/lower/language/locals.hpp"
#include "models/lower/language/lookup.hpp"
#include "models/lower/lowering.hpp"

namespace mcsim {

using ir::Value;

namespace {

/// Says where each way out of a statement leads.
struct Exits {
  std::optional<ir::Label> on_stop, on_return, on_break, on_continue;
  std::optional<Place>* returned = nullptr;
};

void lower_block(const Statements& body, const Context& context, const Exits& exits);

void require_fit(const Expr& target, Shape place, Shape value) {
  if (value.rank == 0 || value == place) return;
  throw InputError(target.at, fmt::format("this is {}, so it cannot be given {}", describe(place), describe(value)),
                   "a variable keeps the size of its first value; start a vector as zeros(n)");
}

void assign_local(const Expr& name, const Tensor& value, const Context& context) {
  Frame::Local& local = context.frame->locals.at(name.name);
  local.constant.reset();
  if (local.assignments == 1 && value.is_uniform()) local.constant = value;
  if (local.constant && value.shape().size() > kShort) return;
  if (!local.place) local.place = Place(context.builder(), value.shape());
  require_fit(name, local.place->shape(), value.shape());
  local.place->write(value);
}

/// Emits the value of the right side, with an update's operator applied.
Tensor new_value(const Stmt& s, const Context& context, const std::function<Tensor()>& old_value) {
  if (s.kind == Stmt::Kind::Assign) return lower_expression(s.exprs[1], context);
  const Tensor old = old_value();
  return apply_operator(context.builder(), s.op, old, lower_expression(s.exprs[1], context));
}

void assign_part(const Stmt& s, const Place& place, const std::function<Tensor(const Tensor&)>& checked,
                 const Context& context) {
  ir::Builder& builder = context.builder();
  std::vector<const Expr*> indices;
  for (const Expr* node = s.exprs.data(); node->kind == Expr::Kind::Index; node = node->args.data()) {
    for (std::size_t i = node->args.size() - 1; i > 0; --i) indices.insert(indices.begin(), &node->args[i]);
  }
  const Shape shape = place.shape();
  if (static_cast<int>(indices.size()) > shape.rank) {
    throw InputError(s.exprs[0].at,
                     fmt::format("this is {}, which has too few dimensions for these indices", describe(shape)));
  }
  const Value first = lower_index(*indices[0], shape.length(), context);
  if (static_cast<int>(indices.size()) < shape.rank) {
    const Tensor row = new_value(s, context, [&] { return place.read().row(builder, first); });
    require_fit(s.exprs[0], Shape::vector(shape.columns), row.shape());
    return place.set_item(first, checked(row));
  }
  const Value row = shape.rank == 2 ? first : 0.0;
  const Value column = shape.rank == 2 ? lower_index(*indices[1], shape.columns, context) : first;
  const Tensor value = new_value(s, context, [&] { return place.at(row, column); });
  require_fit(s.exprs[0], {}, value.shape());
  place.set(row, column, checked(value).scalar());
}

void lower_assignment(const Stmt& s, const Context& context) {
  const Expr& name = assigned_name(s);
  const bool whole = s.exprs[0].kind == Expr::Kind::Name;
  if (find_binding(name.name, context) != nullptr) {
    throw InputError(name.at, fmt::format("'{}' is this loop's variable, which cannot be assigned to", name.name));
  }
  if (context.frame->locals.contains(name.name)) {
    if (whole) return assign_local(name, new_value(s, context, [&] { return look_up(name, context); }), context);
    look_up(name, context);
    return assign_part(
        s, *context.frame->locals.at(name.name).place, [](const Tensor& value) { return value; }, context);
  }
  Globals& globals = context.lowering->globals;
  const int index = context.lowering->names.find(name.name)->index;
  if (conditional_mean_at(index, context.lowering->model) != nullptr)
    throw InputError(name.at, fmt::format("'{}' is a conditional mean, which cannot be assigned to", name.name));
  const Place& place = globals.state(index);
  if (!whole)
    return assign_part(
        s, place, [&](const Tensor& value) { return globals.checked_state(index, value); }, context);
  const Tensor value = new_value(s, context, [&] { return place.read(); });
  require_fit(name, place.shape(), value.shape());
  globals.set_state(index, value);
}

bool can_leave(const Statements& body) {
  using Kind = Stmt::Kind;
  return contains(body, Kind::Break) || contains(body, Kind::Stop) || contains(body, Kind::Return);
}

void lower_loop_body(const Stmt& loop, const Context& context, Exits exits, std::optional<ir::Label> label) {
  exits.on_break = label;
  if (!contains(loop.body, Stmt::Kind::Continue)) return lower_block(loop.body, context, exits);
  context.builder().once([&](ir::Label turn) {
    exits.on_continue = turn;
    lower_block(loop.body, context.guarded(), exits);
  });
}

void lower_while(const Stmt& s, const Context& context, const Exits& exits) {
  ir::Builder& builder = context.builder();
  Context inner = context.guarded();
  inner.repeated = true;
  builder.loop(ir::kMaxCount, [&](Value, ir::Label label) {
    builder.branch(!lower_condition(s.exprs[0], inner), [&] { builder.leave(label); });
    context.lowering->work.charge(1, context);
    lower_loop_body(s, inner, exits, label);
  });
}

void lower_for(const Stmt& s, const Context& context, const Exits& exits) {
  for_each_item(lower_sequence(s.exprs[0], context), can_leave(s.body), context,
                [&](const Tensor& item, const Context& inner, std::optional<ir::Label> label) {
                  if (!inner.frame->locals.contains(s.name))
                    return lower_loop_body(s, inner.with(s.name, item), exits, label);
                  assign_local({.kind = Expr::Kind::Name, .at = s.at, .name = s.name}, item, inner);
                  lower_loop_body(s, inner, exits, label);
                });
}

void lower_return(const Stmt& s, const Context& context, const Exits& exits) {
  const Tensor value = lower_expression(s.exprs[0], context);
  std::optional<Place>& returned = *exits.returned;
  if (!returned) returned = Place(context.builder(), value.shape());
  if (value.shape() != returned->shape()) {
    throw InputError(s.at, fmt::format("this returns {}, and an earlier return gives {}", describe(value.shape()),
                                       describe(returned->shape())));
  }
  returned->write(value);
  context.builder().leave(*exits.on_return);
}

void lower_statement(const Stmt& s, const Context& context, const Exits& exits) {
  ir::Builder& builder = context.builder();
  const ir::Builder::At at(builder, s.at);
  switch (s.kind) {
    case Stmt::Kind::Assign:
    case Stmt::Kind::Update:
      return lower_assignment(s, context);
    case Stmt::Kind::If:
      return builder.branch(
          lower_condition(s.exprs[0], context), [&] { lower_block(s.body, context.guarded(), exits); },
          [&] { lower_block(s.otherwise, context.guarded(), exits); });
    case Stmt::Kind::While:
      return lower_while(s, context, exits);
    case Stmt::Kind::For:
      return lower_for(s, context, exits);
    case Stmt::Kind::Break:
      return builder.leave(*exits.on_break);
    case Stmt::Kind::Continue:
      return builder.leave(*exits.on_continue);
    case Stmt::Kind::Stop:
      builder.set(*context.lowering->stopped, 1);
      return builder.leave(*exits.on_stop);
    case Stmt::Kind::Return:
      return lower_return(s, context, exits);
    case Stmt::Kind::Tally:
      return context.lowering->tallies.score(s, context);
  }
}

void lower_block(const Statements& body, const Context& context, const Exits& exits) {
  LetReaders readers{.changing = assigned_names(body)};
  bool may_have_left = false;
  for (const Stmt& s : body) {
    // The statements within this one form a block of their own.
    for (const Expr& expr : s.exprs) (may_have_left ? readers.possible : readers.certain).push_back(&expr);
    may_have_left = may_have_left || !s.body.empty() || s.exprs.empty() || s.kind == Stmt::Kind::Return;
  }
  const Context sharing = body.size() > 1 ? context.lowering->lets.shared_by(readers, context) : context;
  for (const Stmt& statement : body) lower_statement(statement, sharing, exits);
}

}  // namespace

void lower_statements(const Statements& body, const Context& context, ir::Label on_stop) {
  Context inner = context;
  inner.frame = std::make_shared<Frame>(check_locals(body, context.lowering->names));
  lower_block(body, inner, {.on_stop = on_stop});
}

Tensor lower_function_body(const Function& function, const std::vector<Binding>& arguments, const Context& context) {
  Context inner = context;
  inner.frame = std::make_shared<Frame>(check_locals(function.body, context.lowering->names, &function));
  for (const Binding& argument : arguments) {
    if (inner.frame->locals.contains(argument.name)) {
      assign_local({.kind = Expr::Kind::Name, .at = function.at, .name = argument.name}, argument.value, inner);
    } else {
      inner = inner.with(argument.name, argument.value, argument.recompute);
    }
  }
  int returns = 0;
  for_each_stmt(function.body, [&](const Stmt& s) { returns += s.kind == Stmt::Kind::Return ? 1 : 0; });
  if (returns == 1 && function.body.back().kind == Stmt::Kind::Return) {
    for (std::size_t i = 0; i + 1 < function.body.size(); ++i) lower_statement(function.body[i], inner, {});
    return lower_expression(function.body.back().exprs[0], inner);
  }
  if (returns == 0) throw InputError(function.at, fmt::format("{}() never returns", function.name));
  std::optional<Place> returned;
  context.builder().once([&](ir::Label label) {
    lower_block(function.body, inner.guarded(), {.on_return = label, .returned = &returned});
  });
  return returned->read();
}

}  // namespace mcsim
