#include "models/lower/language/expression.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "models/lower/language/branch_marks.hpp"
#include "models/lower/language/calls.hpp"
#include "models/lower/language/comprehension.hpp"
#include "models/lower/language/linear_algebra.hpp"
#include "models/lower/language/lookup.hpp"
#include "models/lower/lowering.hpp"

namespace mcsim {

using ir::Value;

namespace {

Value power(Value base, Value exponent) {
  if (exponent.is(1)) return base;
  if (exponent.is(2)) return base * base;
  if (exponent.is(-1)) return 1 / base;
  if (!base.is_uniform() && (exponent.is(3) || exponent.is(4))) {
    const Value square = base * base;
    return square * (exponent.is(3) ? base : square);
  }
  return compute(ir::Op::Pow, {base, exponent});
}

Value apply_to_numbers(ir::Builder& builder, Operator op, Value a, Value b) {
  if (op >= Operator::Less) {
    builder.fail_if(compute(ir::Op::Unordered, {a, b}), "a comparison met a value that is not a number",
                    {{"", a}, {"", b}});
  }
  // clang-format off
  switch (op) {
    case Operator::Add: return a + b;
    case Operator::Subtract: return a - b;
    case Operator::Multiply: case Operator::MatMul: return a * b;
    case Operator::Divide: return a / b;
    case Operator::FloorDivide: return compute(ir::Op::FloorDivide, {a, b});
    case Operator::Modulo: return compute(ir::Op::Modulo, {a, b});
    case Operator::Power: return power(a, b);
    case Operator::Less: return a < b;
    case Operator::LessEqual: return a <= b;
    case Operator::Greater: return a > b;
    case Operator::GreaterEqual: return a >= b;
    case Operator::Equal: return equal(a, b);
    case Operator::NotEqual: return not_equal(a, b);
  }
  // clang-format on
  return {};
}

/// Tells whether this is `left + a*b` or `left - a*b` with a draw for a or b. Such a product may be fused into the sum,
/// since no exact equality that the user expects can depend on how it rounds.
bool adds_scaled_draw(const Expr& expr, const Context& context) {
  const Expr& right = expr.args[1];
  return (expr.ops[0] == Operator::Add || expr.ops[0] == Operator::Subtract) && right.kind == Expr::Kind::Binary &&
         right.ops[0] == Operator::Multiply && std::ranges::any_of(right.args, [&](const Expr& factor) {
           return factor.kind == Expr::Kind::Call && (factor.name == "normal" || factor.name == "uniform") &&
                  is_distribution_call(factor, context);
         });
}

Tensor lower_binary(const Expr& expr, const Context& context) {
  // A long sum nests deeply on its left side, so that side is walked without recursion.
  std::vector<const Expr*> spine{&expr};
  while (spine.back()->args[0].kind == Expr::Kind::Binary) spine.push_back(spine.back()->args.data());
  ir::Builder& builder = context.builder();
  Tensor left = lower_expression(spine.back()->args[0], context);
  for (std::size_t done = 1; done <= spine.size(); ++done) {
    const Expr& node = *spine[spine.size() - done];
    const ir::Builder::At at(builder, node.at);
    if (adds_scaled_draw(node, context)) {
      const Tensor a = lower_expression(node.args[1].args[0], context);
      const Tensor b = lower_expression(node.args[1].args[1], context);
      left = elementwise(builder, {a, b, left}, [minus = node.ops[0] == Operator::Subtract](const auto& x) {
        return fma(minus ? -x[0] : x[0], x[1], x[2]);
      });
    } else {
      left = apply_operator(builder, node.ops[0], left, lower_expression(node.args[1], context));
    }
    constexpr std::size_t kLongestLazyChain = 64;
    if (done % kLongestLazyChain == 0) left = left.stored(builder);
  }
  return left;
}

/// Lowers a chain of comparisons from ops[i] on. `left` is the value of args[i].
Tensor lower_comparisons(const Expr& expr, std::size_t i, const Tensor& left, const Context& context) {
  ir::Builder& builder = context.builder();
  const bool last = i + 1 == expr.ops.size();
  Tensor right = lower_expression(expr.args[i + 1], context);
  if (!last) right = right.stored(builder);
  Tensor holds = [&] {
    const ir::Builder::At at(builder, origin_of_comparison(builder));
    return apply_operator(builder, expr.ops[i], left, right);
  }();
  if (last) return holds;
  if (holds.is_scalar()) {
    return choose(
        builder, holds.scalar(), [&] { return lower_comparisons(expr, i + 1, right, context.guarded()); },
        [] { return Tensor(0.0); });
  }
  return apply_operator(builder, Operator::Multiply, holds, lower_comparisons(expr, i + 1, right, context));
}

Tensor lower_indexing(const Expr& expr, const Context& context) {
  ir::Builder& builder = context.builder();
  // M[i][j] is read as M[i, j], which avoids a copy of the row.
  const Expr* base = expr.args.data();
  std::vector<const Expr*> indices;
  if (base->kind == Expr::Kind::Index) {
    for (std::size_t i = 1; i < base->args.size(); ++i) indices.push_back(&base->args[i]);
    base = base->args.data();
  }
  for (std::size_t i = 1; i < expr.args.size(); ++i) indices.push_back(&expr.args[i]);
  const Tensor whole = lower_expression(*base, context).stored(builder);
  const Shape shape = whole.shape();
  if (static_cast<int>(indices.size()) > shape.rank) {
    throw InputError(expr.at,
                     fmt::format("this is {}, so it cannot take {}", describe(shape),
                                 indices.size() == 1 ? "an index" : fmt::format("{} indices", indices.size())));
  }
  const Value first = lower_index(*indices[0], shape.length(), context);
  if (shape.rank == 1) return whole[first];
  if (indices.size() == 1) return whole.row(builder, first);
  return whole.at(first, lower_index(*indices[1], shape.columns, context));
}

Tensor lower_list(const Expr& expr, const Context& context) {
  if (expr.args.empty()) throw InputError(expr.at, "this list is empty", "a vector has at least one element");
  std::vector<Tensor> items;
  items.reserve(expr.args.size());
  for (const Expr& item : expr.args) items.push_back(lower_expression(item, context).stored(context.builder()));
  return stack(context.builder(), items);
}

Value number_in_condition(const Expr& expr, const Context& context) {
  const Tensor value = lower_expression(expr, context);
  if (value.is_scalar()) return value.scalar();
  throw InputError(expr.at, fmt::format("a condition must be a number, and this is {}", describe(value.shape())),
                   "use any(...) or all(...), or a comprehension to choose element by element");
}

/// As in Python, the result is the operand that decides: 0 or 5 is 5.
Value lower_and_or(const Expr& expr, const Context& context) {
  ir::Builder& builder = context.builder();
  const Value left = number_in_condition(expr.args[0], context);
  const Value holds = truth(builder, left);
  const auto right = [&] { return number_in_condition(expr.args[1], context.guarded()); };
  if (expr.kind == Expr::Kind::And) return builder.choose(holds, right, [] { return Value(0); });
  return builder.choose(
      holds, [&] { return left.type() == ir::Type::Flag ? 1.0 : left; }, right);
}

Tensor lower_node(const Expr& expr, const Context& context) {
  ir::Builder& builder = context.builder();
  const auto condition = [&](int i, const Context& where) { return lower_condition(expr.args[i], where); };

  switch (expr.kind) {
    case Expr::Kind::Number:
      return {expr.number};
    case Expr::Kind::Name:
      return look_up(expr, context);
    case Expr::Kind::Negate:
      return elementwise(builder, {lower_expression(expr.args[0], context)}, [](const auto& x) { return -x[0]; });
    case Expr::Kind::Not:
      return !condition(0, context);
    case Expr::Kind::Binary:
      return lower_binary(expr, context);
    case Expr::Kind::Compare:
      mark_branch(context.builder(), expr.at);
      return lower_comparisons(expr, 0, lower_expression(expr.args[0], context), context);
    case Expr::Kind::And:
    case Expr::Kind::Or:
      return lower_and_or(expr, context);
    case Expr::Kind::Conditional:
      return choose(
          builder, condition(0, context), [&] { return lower_expression(expr.args[1], context.guarded()); },
          [&] { return lower_expression(expr.args[2], context.guarded()); });
    case Expr::Kind::Call:
      return lower_call(expr, context);
    case Expr::Kind::Index:
      return lower_indexing(expr, context);
    case Expr::Kind::List:
      return lower_list(expr, context);
    case Expr::Kind::Comprehension:
      return lower_comprehension(expr, context);
  }
  return {};
}

}  // namespace

ir::Builder& Context::builder() const { return lowering->builder; }

Tensor lower_expression(const Expr& expr, const Context& context) {
  if (expr.kind == Expr::Kind::Number) return {expr.number};
  Lowering& lowering = *context.lowering;
  if (!context.is_within_expression && !lowering.model.lets.empty()) {
    Context sharing = lowering.lets.shared_by({.certain = {&expr}}, context);
    sharing.is_within_expression = true;
    return lower_expression(expr, sharing);
  }
  if (++lowering.depth > kMaxLoweringDepth) {
    throw InputError(expr.at,
                     fmt::format("expressions and the entries that they name form a cycle, or are nested over {} "
                                 "deep, which is the limit",
                                 kMaxLoweringDepth));
  }
  if (++lowering.visits > kMaxExpressionVisits) ir::throw_too_large(expr.at);
  const ir::Builder::At at(lowering.builder, expr.at);
  Tensor result = lower_node(expr, context);
  --lowering.depth;
  return result;
}

Value lower_number(const Expr& expr, const Context& context, std::string_view what) {
  const Tensor value = lower_expression(expr, context);
  if (value.is_scalar()) return value.scalar();
  throw InputError(expr.at, fmt::format("{} must be a number, and this is {}", what, describe(value.shape())));
}

Value truth(ir::Builder& builder, Value x) {
  builder.fail_if(is_nan(x), "a condition is not a number", {{"", x}});
  return not_equal(x, 0);
}

Value lower_condition(const Expr& expr, const Context& context) {
  const ir::Builder::At at(context.builder(), expr.at);
  return truth(context.builder(), number_in_condition(expr, context));
}

Tensor apply_operator(ir::Builder& builder, Operator op, const Tensor& a, const Tensor& b) {
  if (op == Operator::MatMul) return matrix_product(builder, a, b);
  return elementwise(builder, {a, b},
                     [&builder, op](const auto& x) { return apply_to_numbers(builder, op, x[0], x[1]); });
}

Value lower_index(const Expr& index, int size, const Context& context) {
  const Value wanted = lower_number(index, context, "an index");
  const Value safe = safe_index(wanted, size);
  const Value bad = not_equal(safe, wanted);
  const std::string rule = fmt::format("an index must be a whole number from 0 to {}", size - 1);
  if (bad.is(1) && !context.conditional) {
    throw InputError(index.at, fmt::format("{}, and this is {}", rule, wanted.operand().number),
                     "indices count from 0; the last element of v is v[len(v) - 1]");
  }
  const ir::Builder::At at(context.builder(), index.at);
  context.builder().fail_if(bad, rule, {{"index", wanted}});
  return safe;
}

bool is_constant(const Expr& expr, const Context& context) {
  // This spares a walk through all that a large let reads.
  bool reads_path = false;
  for_each_free_name(expr, {}, [&](const Expr& node) {
    if (context.lowering->names.let_named_by(node) == nullptr) return;
    reads_path = reads_path || context.lowering->lets.traits(node.name).reads_path;
  });
  return !reads_path && std::ranges::all_of(context.lowering->names.reached_by(expr),
                                            [&](const std::string& name) { return is_constant_name(name, context); });
}

Tensor lower_constant(const Expr& expr, Lowering& lowering) {
  return built_where_possible(lowering.builder, true, [&] { return lower_expression(expr, lowering.constants()); });
}

Tensor lower_constant(const Numbers& numbers, Lowering& lowering) {
  if (!numbers.data) return lower_constant(numbers.expr, lowering);
  const std::vector<int>& extents = numbers.data->shape;
  const Shape shape = extents.size() == 1 ? Shape::vector(extents[0]) : Shape::matrix(extents[0], extents[1]);
  return host_tensor(lowering.builder, shape, numbers.data->values);
}

std::vector<double> constant_list(const Expr& expr, Lowering& lowering, std::string_view what) {
  if (expr.kind == Expr::Kind::List && expr.args.empty()) return {};
  const Tensor value = lower_constant(expr, lowering);
  if (value.shape().rank == 2) throw InputError(expr.at, fmt::format("{} must be a list, not a matrix", what));
  std::vector<double> numbers = value.values(lowering.builder);
  for (const double number : numbers) {
    if (!std::isfinite(number)) throw InputError(expr.at, fmt::format("{} must be finite, not {}", what, number));
  }
  return numbers;
}

double constant_number(const Expr& expr, Lowering& lowering, std::string_view what) {
  const std::vector<double> numbers = constant_list(expr, lowering, what);
  if (numbers.size() != 1) throw InputError(expr.at, fmt::format("{} must be one number, not a list", what));
  return numbers.front();
}

double constant_whole(const Expr& expr, Lowering& lowering, std::string_view what, double least, double most) {
  const double number = constant_number(expr, lowering, what);
  // A number that is whole but for rounding, such as 0.3/0.1, is taken as that whole number.
  const double whole = std::rint(number);
  if (std::abs(number - whole) <= std::max(1e-9, 1e-15 * whole) && whole >= least && whole <= most) return whole;
  const std::string end = most < 1e300 ? fmt::format("to {:.0f}", most) : "up";
  throw InputError(expr.at, fmt::format("{} must be a whole number from {:.0f} {}, not {}", what, least, end, number));
}

}  // namespace mcsim
