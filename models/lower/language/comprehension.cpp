#include "models/lower/language/comprehension.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "models/lower/language/calls.hpp"
#include "models/lower/language/expression.hpp"
#include "models/lower/lowering.hpp"

namespace mcsim {

using ir::Value;

namespace {

/// Nested loops are unrolled only up to this many copies of their body.
constexpr int kMostCopies = 64;

Sequence range_sequence(const Expr& call, const Context& context) {
  require_arguments(call, 1, 3);
  ir::Builder& builder = context.builder();
  std::vector<Value> x;
  for (const Expr& argument : call.args) {
    x.push_back(lower_number(argument, context, "an argument of range"));
    if (x.back().type() != ir::Type::Real) continue;
    const ir::Builder::At at(builder, argument.at);
    builder.fail_if(not_equal(floor(x.back()), x.back()), "range() takes whole numbers", {{"argument", x.back()}});
  }
  if (x.size() == 1) return {pos(x[0]), true, [](Value turn) { return turn; }};
  const Value start = x[0];
  const Value stride = x.size() == 3 ? x[2] : 1.0;
  const ir::Builder::At at(builder, call.at);
  builder.fail_if(equal(stride, 0), "the step of range() must not be 0");
  const Value span = (x[1] - start) / stride;
  return {pos(stride.is(1) ? span : compute(ir::Op::Ceil, {span})), true,
          [=](Value turn) { return fma(turn, stride, start); }};
}

double known_now(ir::Builder& builder, Value value, const Position& at) {
  if (value.is_uniform()) return builder.value_of(value);
  throw InputError(at, "a vector's length may depend on parameters alone",
                   "for a random count, use sum(... for i in range(n)) or a for loop");
}

/// A path function is followed from the path's start, so each turn that has one needs code of its own.
bool follows_the_path(const Expr& expr, const Context& context) {
  bool follows = false;
  for_each_free_name(expr, {}, [&](const Expr& node) {
    follows = follows || context.lowering->lets.traits(Names::key_of(node)).looks_back;
  });
  return follows;
}

Context turn_context(const Context& context, double copies) {
  Context inner = context;
  inner.repeated = true;
  inner.copies = static_cast<int>(std::min<double>(context.copies * copies, 2 * kMostCopies));
  return inner;
}

/// Calls build(), in setup if the expression allows that. Code under a condition is not moved there, since a failure in
/// setup would fail the paths that skip it too.
Tensor hoisted(const Expr& expr, const Context& context, const std::function<Tensor(const Context&)>& build) {
  if (context.conditional || !is_constant(expr, context)) return build(context);
  Context constant = context;
  constant.clock = nullptr;
  return built_where_possible(context.builder(), true, [&] { return build(constant); });
}

Tensor unrolled_list(const Expr& expr, const Sequence& sequence, int count, const Context& context) {
  ir::Builder& builder = context.builder();
  std::vector<Tensor> items;
  for (int i = 0; i < count; ++i) {
    const Context inner = turn_context(context, count).with(expr.name, sequence.item(i));
    if (expr.args.size() == 3 && known_now(builder, lower_condition(expr.args[2], inner), expr.args[2].at) == 0)
      continue;
    items.push_back(lower_expression(expr.args[0], inner).stored(builder));
  }
  if (items.empty()) throw InputError(expr.at, "this comprehension has no elements");
  return stack(builder, items);
}

Tensor build_list(const Expr& expr, const Context& context) {
  ir::Builder& builder = context.builder();
  const Sequence sequence = lower_sequence(expr.args[1], context);
  const int count = checked_shape(builder, 1, 1, known_now(builder, sequence.count, expr.args[1].at)).columns;
  if (count <= kShort || expr.args.size() == 3 || follows_the_path(expr.args[0], context)) {
    return unrolled_list(expr, sequence, count, context);
  }
  Place place;
  builder.loop(count, [&](Value i, ir::Label) {
    const Tensor item = lower_expression(expr.args[0], turn_context(context, 1).with(expr.name, sequence.item(i)));
    place = Place(builder, stacked_shape(builder, count, item.shape()));
    place.set_item(i, item);
  });
  return place.read();
}

Tensor build_reduction(Reduction reduction, const Expr& expr, const Context& context) {
  ir::Builder& builder = context.builder();
  const Sequence sequence = lower_sequence(expr.args[1], context);
  const ir::Variable count = builder.variable();
  std::optional<Place> total;

  // Vectors are reduced elementwise, as by Python's sum.
  const auto add = [&](const Context& inner) {
    const Tensor item = lower_expression(expr.args[0], inner);
    if (!total) total = Place(builder, item.shape());
    if (item.shape() != total->shape()) throw InputError(expr.at, "the elements of this comprehension differ in size");
    total->write(elementwise(builder, {total->read(), item},
                             [&](const auto& x) { return combine(builder, reduction, x[0], x[1]); }));
    builder.set(count, builder.get(count) + 1);
  };
  const auto turn = [&](const Tensor& item, const Context& each, std::optional<ir::Label>) {
    const Context inner = each.with(expr.name, item);
    if (expr.args.size() == 2) return add(inner);
    builder.branch(lower_condition(expr.args[2], inner), [&] { add(inner.guarded()); });
  };
  // The accumulator's shape is known only once the loop has been lowered.
  ir::Block loop = builder.capture([&] {
    if (!follows_the_path(expr, context)) return for_each_item(sequence, false, context, turn);
    const int turns = checked_shape(builder, 1, 1, known_now(builder, sequence.count, expr.args[1].at)).columns;
    for (int i = 0; i < turns; ++i) turn(sequence.item(i), turn_context(context, turns), {});
  });
  total->write(Value(identity_of(reduction)));
  builder.set(count, 0);
  builder.append(std::move(loop));

  if (reduction == Reduction::Mean || reduction == Reduction::Min || reduction == Reduction::Max) {
    builder.fail_if(equal(builder.get(count), 0), "there is no mean, min or max of no values");
  }
  if (reduction != Reduction::Mean) return total->read();
  return apply_operator(builder, Operator::Divide, total->read(), builder.get(count));
}

}  // namespace

Sequence lower_sequence(const Expr& expr, const Context& context) {
  if (is_builtin_call(expr, "range", context)) return range_sequence(expr, context);
  ir::Builder& builder = context.builder();
  const Tensor items = lower_expression(expr, context).copied(builder);
  if (items.is_scalar()) throw InputError(expr.at, "a for runs over range(...) or a vector, and this is a number");
  return {items.shape().length(), false,
          [items, &builder](Value turn) { return items.shape().rank == 1 ? items[turn] : items.row(builder, turn); }};
}

void for_each_item(const Sequence& sequence, bool leaves, const Context& context, const TurnBody& body) {
  ir::Builder& builder = context.builder();
  const double known = sequence.count.is_literal() ? sequence.count.operand().number : 0;
  if (!leaves && known >= 1 && known <= kShort && known * context.copies <= kMostCopies) {
    for (int i = 0; i < known; ++i) body(sequence.item(i), turn_context(context, known), {});
    return;
  }
  WorkLimit& work = context.lowering->work;
  if (sequence.is_range && !leaves) work.charge(sequence.count, context);
  const Value count = safe_index(leaves ? min(sequence.count, ir::kMaxCount - 1) : sequence.count, ir::kMaxCount);
  Context inner = turn_context(context, 1);
  inner.conditional = context.conditional || leaves || known == 0;
  builder.loop(count, [&](Value turn, ir::Label label) {
    if (sequence.is_range && leaves) work.charge(1, context);
    body(sequence.item(turn), inner, label);
  });
}

Tensor lower_comprehension(const Expr& expr, const Context& context) {
  return hoisted(expr, context, [&](const Context& where) { return build_list(expr, where); });
}

Tensor reduce_comprehension(Reduction reduction, const Expr& expr, const Context& context) {
  return hoisted(expr, context, [&](const Context& where) { return build_reduction(reduction, expr, where); });
}

Tensor lower_range(const Expr& call, const Context& context) {
  ir::Builder& builder = context.builder();
  const Sequence sequence = range_sequence(call, context);
  const Shape shape = checked_shape(builder, 1, 1, known_now(builder, sequence.count, call.at));
  return Tensor::generate(builder, shape, true, [&](Value, Value i) { return sequence.item(i).scalar(); });
}

double lower_length(const Expr& expr, const Context& context) {
  return known_now(context.builder(), lower_number(expr, context, "a length"), expr.at);
}

}  // namespace mcsim
