#include "models/lower/language/slices.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <optional>

#include "models/lower/language/expression.hpp"

namespace mcsim {

using ir::Value;

namespace {

struct AxisPart {
  Value first;
  std::optional<int> count;  ///< An index has none, and takes its axis away.
};

int slice_end(const Expr& end, int size, const Context& context) {
  const Value value = lower_number(end, context, "an end of a slice");
  if (!value.is_uniform()) {
    throw InputError(end.at, "the ends of a slice must be known before the run",
                     "for other ends, write sum(v[i] for i in range(a, b)), or [v[a + i] for i in range(n)]");
  }
  const double number = context.builder().value_of(value);
  if (number != std::floor(number))
    throw InputError(end.at, fmt::format("an end of a slice is a whole number, not {}", number));
  return static_cast<int>(std::clamp<double>(number < 0 ? number + size : number, 0, size));
}

AxisPart axis_part(const Expr& call, std::size_t axis, int size, const Context& context) {
  const std::size_t at = 1 + 3 * axis;
  if (at >= call.args.size()) return {0.0, size};
  if (call.args[at + 2].number == 0) return {lower_index(call.args[at], size, context)};
  const int first = slice_end(call.args[at], size, context), end = slice_end(call.args[at + 1], size, context);
  if (first < end) return {first, end - first};
  throw InputError(call.args[at].at, fmt::format("this slice is empty: it runs from {} to {}", first, end),
                   "a vector has at least one element");
}

}  // namespace

Tensor lower_slice(const Expr& call, const Context& context) {
  ir::Builder& builder = context.builder();
  const Tensor whole = lower_expression(call.args[0], context).stored(builder);
  const Shape from = whole.shape();
  if (std::ssize(call.args) > 1 + 3 * from.rank) {
    throw InputError(call.at, fmt::format("this is {}, which has too few axes for this slice", describe(from)));
  }
  const AxisPart rows = from.rank == 2 ? axis_part(call, 0, from.rows, context) : AxisPart();
  const AxisPart columns = axis_part(call, from.rank - 1, from.columns, context);
  const Shape shape = rows.count && columns.count ? Shape::matrix(*rows.count, *columns.count)
                                                  : Shape::vector(rows.count.value_or(columns.count.value_or(1)));
  const bool is_uniform = whole.is_uniform() && rows.first.is_uniform() && columns.first.is_uniform();
  // The elements are copied at once, since the whole may be assigned to from them.
  const auto element = [&](Value i, Value j) {
    return columns.count ? whole.at(whole_add(rows.first, i), whole_add(columns.first, j))
                         : whole.at(whole_add(rows.first, j), columns.first);
  };
  return Tensor::generate(builder, shape, is_uniform, element).stored(builder);
}

}  // namespace mcsim
