#include "models/lower/language/builtins.hpp"

#include <fmt/core.h>

#include <limits>
#include <numbers>

#include "models/lower/language/calls.hpp"
#include "models/lower/language/comprehension.hpp"
#include "models/lower/language/expression.hpp"
#include "models/lower/language/law_functions.hpp"
#include "models/lower/language/linear_algebra.hpp"
#include "models/lower/language/matrix_factors.hpp"
#include "models/lower/language/reductions.hpp"
#include "models/lower/language/slices.hpp"

namespace mcsim {

using ir::Op;
using ir::Value;

namespace {

struct Builtin {
  std::size_t least, most;
  std::function<Tensor(const Expr& call, const Context&)> lower;
};

constexpr std::size_t kAnyNumber = std::numeric_limits<std::size_t>::max();

Builtin of_numbers(std::size_t least, std::size_t most, const std::function<Value(const std::vector<Value>&)>& f) {
  return {least, most, [f](const Expr& call, const Context& context) {
            std::vector<Tensor> arguments;
            arguments.reserve(call.args.size());
            for (const Expr& argument : call.args) arguments.push_back(lower_expression(argument, context));
            return elementwise(context.builder(), arguments, f);
          }};
}

Builtin of_numbers(Op op, std::size_t arity = 1) {
  return of_numbers(arity, arity, [op](const std::vector<Value>& x) { return compute(op, x); });
}

/// Makes a function that combines its arguments from the left, as in op(op(x0, x1), x2).
Builtin chained(Op op) {
  return of_numbers(2, kAnyNumber, [op](const std::vector<Value>& x) {
    Value result = x[0];
    for (std::size_t i = 1; i < x.size(); ++i) result = compute(op, {result, x[i]});
    return result;
  });
}

Tensor vector_argument(const Expr& call, std::size_t i, const Context& context) {
  Tensor value = lower_expression(call.args[i], context);
  if (value.shape().rank == 1) return value;
  throw InputError(call.args[i].at,
                   fmt::format("{}() takes a vector, and this is {}", call.name, describe(value.shape())));
}

Builtin of_vector(Tensor (*f)(ir::Builder&, const Tensor&)) {
  return {1, 1, [f](const Expr& call, const Context& context) {
            return f(context.builder(), vector_argument(call, 0, context));
          }};
}

Builtin of_two_vectors(Tensor (*f)(ir::Builder&, const Tensor&, const Tensor&)) {
  return {2, 2, [f](const Expr& call, const Context& context) {
            const Tensor first = vector_argument(call, 0, context);
            return f(context.builder(), first, vector_argument(call, 1, context));
          }};
}

Builtin of_tensor(Tensor (*f)(ir::Builder&, const Tensor&)) {
  return {1, 1, [f](const Expr& call, const Context& context) {
            return f(context.builder(), lower_arguments(call, context)[0]);
          }};
}

Builtin reducing(Reduction reduction) {
  return {1, 1, [reduction](const Expr& call, const Context& context) -> Tensor {
            const Expr& argument = call.args[0];
            if (argument.kind == Expr::Kind::Comprehension) return reduce_comprehension(reduction, argument, context);
            const Tensor value = lower_expression(argument, context);
            if (!value.is_scalar()) return reduce(context.builder(), reduction, value);
            const bool over_time =
                reduction == Reduction::Min || reduction == Reduction::Max || reduction == Reduction::Mean;
            throw InputError(argument.at,
                             fmt::format("{}() of one argument takes a vector, and this is a number", call.name),
                             over_time ? fmt::format("over the time of a path, use path_{}(...)", call.name) : "");
          }};
}

/// min and max reduce one argument, and compare several elementwise.
Builtin extreme(Reduction reduction, Op op) {
  return {1, kAnyNumber, [one = reducing(reduction), several = chained(op)](const Expr& call, const Context& context) {
            return (call.args.size() == 1 ? one : several).lower(call, context);
          }};
}

Tensor lower_len(const Expr& call, const Context& context) {
  const Shape shape = lower_expression(call.args[0], context).shape();
  if (shape.rank == 0) throw InputError(call.args[0].at, "len() takes a vector or a matrix, and this is a number");
  return {static_cast<double>(shape.length())};
}

Tensor lower_zeros(const Expr& call, const Context& context) {
  const double first = lower_length(call.args[0], context);
  const Shape shape = call.args.size() == 1
                          ? checked_shape(context.builder(), 1, 1, first)
                          : checked_shape(context.builder(), 2, first, lower_length(call.args[1], context));
  return Tensor::generate(context.builder(), shape, true, [](Value, Value) { return Value(0); });
}

Tensor lower_linspace(const Expr& call, const Context& context) {
  const Value first = lower_number(call.args[0], context, "the start of linspace");
  const Value last = lower_number(call.args[1], context, "the end of linspace");
  const Shape shape = checked_shape(context.builder(), 1, 1, lower_length(call.args[2], context));
  const double intervals = shape.columns - 1;
  return Tensor::generate(context.builder(), shape, first.is_uniform() && last.is_uniform(), [=](Value, Value i) {
    // Dividing last gives 0.3, not 0.30000000000000004, in linspace(0, 1, 11).
    return intervals == 0 ? first : select(equal(i, intervals), last, first + i * (last - first) / intervals);
  });
}

Tensor lower_solve(const Expr& call, const Context& context) {
  const std::vector<Tensor> x = lower_arguments(call, context);
  return solution(context.builder(), x[0], x[1]);
}

/// Counts the days from 1970-01-01. Its years start in March, so that a leap day comes last.
Value days_to_month(Value year, Value month) {
  const Value y = year - (month < 3), m = month + select(month < 3, 9, -3);
  constexpr double kDaysBefore1970 = 719468;
  return 365 * y + floor(y / 4) - floor(y / 100) + floor(y / 400) + floor((153 * m + 2) / 5) - kDaysBefore1970;
}

Tensor lower_date(const Expr& call, const Context& context) {
  ir::Builder& builder = context.builder();
  return elementwise(builder, lower_arguments(call, context), [&builder](const std::vector<Value>& x) {
    const auto is_from = [](Value n, Value least, Value most) {
      return equal(floor(n), n) & (n >= least) & (n <= most);
    };
    const Value first = days_to_month(x[0], x[1]), length = days_to_month(x[0], x[1] + 1) - first;
    builder.fail_if(!(is_from(x[0], 1000, 9999) & is_from(x[1], 1, 12) & is_from(x[2], 1, length)),
                    "date() takes a year of four digits, a month, and a day of that month",
                    {{"year", x[0]}, {"month", x[1]}, {"day", x[2]}});
    return first + (x[2] - 1);
  });
}

Value normal_density(const std::vector<Value>& x) {
  return std::numbers::inv_sqrtpi / std::numbers::sqrt2 * exp(-0.5 * x[0] * x[0]);
}

const std::map<std::string, Builtin>& builtins() {
  static const std::map<std::string, Builtin> kTable = [] {
    std::map<std::string, Builtin> table{
        {"log", of_numbers(1, 2, [](const auto& x) { return x.size() == 1 ? log(x[0]) : log(x[0]) / log(x[1]); })},
        {"pow",
         {2, 2,
          [](const Expr& call, const Context& context) {
            const Tensor base = lower_expression(call.args[0], context);
            return apply_operator(context.builder(), Operator::Power, base, lower_expression(call.args[1], context));
          }}},
        {"clamp", of_numbers(3, 3, [](const auto& x) { return min(max(x[0], x[1]), x[2]); })},
        {"atan2", of_numbers(Op::Atan2, 2)},
        {"hypot", chained(Op::Hypot)},
        {"min", extreme(Reduction::Min, Op::Min)},
        {"max", extreme(Reduction::Max, Op::Max)},
        {"sum", reducing(Reduction::Sum)},
        {"prod", reducing(Reduction::Product)},
        {"mean", reducing(Reduction::Mean)},
        {"any", reducing(Reduction::Any)},
        {"all", reducing(Reduction::All)},
        {"argmin", of_vector(index_of_least)},
        {"argmax", of_vector(index_of_greatest)},
        {"sort", of_vector(sorted)},
        {"cumsum", of_vector(running_sums)},
        {"cumprod", of_vector(running_products)},
        {"diff", of_vector(differences)},
        {"argsort", of_vector(sorting_order)},
        {"sd", of_tensor(sample_sd)},
        {"outer", of_two_vectors(outer_product)},
        {"transpose", of_tensor(transposed)},
        {"inv", of_tensor(inverse)},
        {"cholesky", of_tensor(cholesky_factor)},
        {"solve", {2, 2, lower_solve}},
        {"norm_pdf", of_numbers(1, 1, normal_density)},
        {"cdf", {2, 2, lower_law_function}},
        {"ppf", {2, 2, lower_law_function}},
        {"log_density", {2, 2, lower_law_function}},
        {"date", {3, 3, lower_date}},
        {std::string(kSliceCall), {4, 7, lower_slice}},
        {"norm", of_vector(euclidean_norm)},
        {"normalize", of_vector(normalized)},
        {"dot", of_two_vectors(matrix_product)},
        {"cross", of_two_vectors(cross_product)},
        {"len", {1, 1, lower_len}},
        {"zeros", {1, 2, lower_zeros}},
        {"linspace", {3, 3, lower_linspace}},
        {"range", {1, 3, lower_range}}};
    for (const Op op :
         {Op::Exp,    Op::Expm1,   Op::Log1p,   Op::Log10, Op::Log2, Op::Sqrt,  Op::Cbrt, Op::Sin,   Op::Cos,
          Op::Tan,    Op::Asin,    Op::Acos,    Op::Atan,  Op::Sinh, Op::Cosh,  Op::Tanh, Op::Erf,   Op::Erfc,
          Op::Lgamma, Op::NormCdf, Op::NormPpf, Op::Abs,   Op::Sign, Op::Floor, Op::Ceil, Op::Round, Op::Pos}) {
      table.emplace(name_of(op), of_numbers(op));
    }
    return table;
  }();
  return kTable;
}

}  // namespace

std::optional<Tensor> lower_builtin(const Expr& call, const Context& context) {
  const auto found = builtins().find(call.name);
  if (found == builtins().end()) return {};
  require_arguments(call, found->second.least, found->second.most);
  return found->second.lower(call, context);
}

std::vector<std::string> plain_builtin_names() {
  std::vector<std::string> names;
  for (const auto& [name, builtin] : builtins()) names.push_back(name);
  return names;
}

}  // namespace mcsim
