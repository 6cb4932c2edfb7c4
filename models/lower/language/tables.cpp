#include "models/lower/language/tables.hpp"

#include <fmt/core.h>

#include <cmath>

#include "models/lower/language/calls.hpp"
#include "models/lower/language/expression.hpp"
#include "models/lower/lowering.hpp"

namespace mcsim {

using ir::Value;

namespace {

/// Emits the slope at an end of a monotone cubic. It is estimated from three points, and limited where the curve would
/// overshoot.
Value end_slope(Value near_width, Value far_width, Value near_secant, Value far_secant) {
  const Value slope = ((2 * near_width + far_width) * near_secant - near_width * far_secant) / (near_width + far_width);
  const Value overshoots = (near_secant * far_secant <= 0) & (abs(slope) > 3 * abs(near_secant));
  return select(slope * near_secant <= 0, 0, select(overshoots, 3 * near_secant, slope));
}

/// Each slope of a monotone cubic is a weighted harmonic mean of the secants beside it, or 0 where the data turn
/// (Fritsch and Butland, 1984).
Tensor monotone_slopes(ir::Builder& builder, const Tensor& width, const Tensor& secant) {
  const int last = width.shape().columns - 1;
  return Tensor::generate(builder, width.shape(), true, [&](Value, Value i) {
    const Value before = safe_index(i - 1, last);
    const Value w1 = 2 * width[i] + width[before];
    const Value w2 = width[i] + 2 * width[before];
    const Value inside = select(secant[before] * secant[i] > 0, (w1 + w2) / (w1 / secant[before] + w2 / secant[i]), 0);
    return select(equal(i, 0), end_slope(width[0], width[1], secant[0], secant[1]),
                  select(equal(i, last),
                         end_slope(width[last - 1], width[last - 2], secant[last - 1], secant[last - 2]), inside));
  });
}

}  // namespace

std::pair<Value, Value> Tables::Axis::locate(ir::Builder& builder, Value x) const {
  builder.fail_if(is_nan(x), "a table's argument is not a number", {{"", x}});
  const Value first = knots[0];
  const Value last = knots[knots.shape().columns - 1];
  // The comparisons are written so that even a NaN ends up at or past the first knot.
  const Value inside = select(x > first, select(x < last, x, last), first);
  const Value i = whole_subtract(builder.search(sorted, inside), 1);
  return {i, inside - knots[i]};
}

std::pair<Value, Value> Tables::Axis::locate_beyond(ir::Builder& builder, Value x) const {
  const Value i = safe_index(min(locate(builder, x).first, knots.shape().columns - 2), knots.shape().columns);
  return {i, x - knots[i]};
}

// An argument that only its rounding carries outside, such as a sum of steps, is inside.
void Tables::Axis::require_inside(ir::Builder& builder, const Table& table, Value x) const {
  const Value first = knots[0], last = knots[knots.shape().columns - 1];
  const Value slack = 1e-9 * (last - first) + 0x1p-50 * max(abs(first), abs(last));
  builder.fail_if((x < first - slack) | (x > last + slack), fmt::format("table '{}' {}", table.name, kPastTableEnds),
                  {{"argument", x}, {"first", first}, {"last", last}});
}

Value Tables::Axis::next(Value i) const { return select(i < knots.shape().columns - 1, whole_add(i, 1), i); }

Tables::Axis Tables::lower_axis(const Table& table, const Numbers& knots, const char* key) {
  ir::Builder& builder = lowering_.builder;
  const Tensor given = lower_constant(knots, lowering_);
  if (given.shape().rank != 1)
    throw InputError(knots.expr.at, fmt::format("{} of table '{}' must be a list", key, table.name));
  const std::vector<double> values = given.values(builder);
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (std::isfinite(values[i]) && (i == 0 || values[i] > values[i - 1])) continue;
    throw InputError(
        knots.expr.at,
        fmt::format("{} of table '{}' must be finite and rise from each point to the next, but point {} is {}{}", key,
                    table.name, i + 1, values[i], i > 0 ? fmt::format(", after {}", values[i - 1]) : ""),
        "sort the points; for jumps, use interpolate: previous");
  }
  if (table.beyond == Table::Beyond::Linear &&
      (values.size() < 2 || table.interpolation == Table::Interpolation::Previous)) {
    throw InputError(table.at, "'beyond: linear' needs two points or more, and another 'interpolate' than previous");
  }
  return {given, given.shared_array(builder)};
}

Tensor Tables::lower_values(const Table& table, const Numbers& values, Shape shape, const char* key) {
  Tensor given = lower_constant(values, lowering_);
  if (given.shape() != shape) {
    throw InputError(values.expr.at, fmt::format("{} of table '{}' must be {}, to match its points, and it is {}", key,
                                                 table.name, describe(shape), describe(given.shape())));
  }
  for (const double value : given.values(lowering_.builder)) {
    const bool is_logged = table.interpolation == Table::Interpolation::LogLinear;
    if (std::isfinite(value) && (value > 0 || !is_logged)) continue;
    throw InputError(values.expr.at, fmt::format("{} of table '{}' must be finite{}, and it holds {}", key, table.name,
                                                 is_logged ? " and above 0 for log_linear" : "", value));
  }
  return given;
}

std::vector<Tensor> Tables::curve_coefficients(const Table& table, const Axis& axis) {
  ir::Builder& builder = lowering_.builder;
  const Shape shape = axis.knots.shape();
  const Tensor y = lower_values(table, table.y, shape, "y");
  if (table.interpolation == Table::Interpolation::Previous) return {y};
  const auto each = [&](const std::function<Value(Value)>& f) {
    return Tensor::generate(builder, shape, true, [&](Value, Value i) { return f(i); });
  };
  // The last knot has an interval of its own, which is only read at its start.
  const Tensor width =
      each([&](Value i) { return select(i < shape.columns - 1, axis.knots[axis.next(i)] - axis.knots[i], 1); });
  if (table.interpolation == Table::Interpolation::LogLinear) {
    return {y, each([&](Value i) { return log(y[axis.next(i)] / y[i]) / width[i]; })};
  }
  const Tensor secant = each([&](Value i) { return (y[axis.next(i)] - y[i]) / width[i]; });
  if (table.interpolation == Table::Interpolation::Linear || shape.columns < 3) return {y, secant};
  const Tensor slope = monotone_slopes(builder, width, secant);
  return {y, slope, each([&](Value i) { return (3 * secant[i] - 2 * slope[i] - slope[axis.next(i)]) / width[i]; }),
          each([&](Value i) { return (slope[i] + slope[axis.next(i)] - 2 * secant[i]) / (width[i] * width[i]); })};
}

void Tables::prepare(int index) {
  const Table& table = lowering_.model.tables[index];
  const auto [slot, fresh] = prepared_.try_emplace(index);
  if (slot->second) return;
  if (!fresh) throw InputError(table.at, fmt::format("table '{}' depends on itself: a cycle", table.name));
  const ir::Builder::At at(lowering_.builder, table.at);
  Prepared prepared{lower_axis(table, table.x, "x")};
  if (table.z) {
    if (table.interpolation == Table::Interpolation::Cubic) {
      throw InputError(table.at, "a table with z is linear, log_linear or previous; it cannot be cubic");
    }
    prepared.y = lower_axis(table, table.y, "y");
    const Shape shape = Shape::matrix(prepared.x.knots.shape().columns, prepared.y.knots.shape().columns);
    Tensor z = lower_values(table, *table.z, shape, "z");
    if (table.interpolation == Table::Interpolation::LogLinear) {
      z = elementwise(lowering_.builder, {z}, [](const auto& x) { return log(x[0]); });
    }
    prepared.coefficients = {z};
  } else {
    prepared.coefficients = curve_coefficients(table, prepared.x);
  }
  slot->second = std::move(prepared);
}

Value Tables::on_curve(const Table& table, const Prepared& curve, Value x) {
  const std::vector<Tensor>& coefficients = curve.coefficients;
  const bool goes_on = table.beyond == Table::Beyond::Linear, is_cubic = coefficients.size() > 2;
  const auto [i, past] =
      goes_on && !is_cubic ? curve.x.locate_beyond(lowering_.builder, x) : curve.x.locate(lowering_.builder, x);
  if (table.interpolation == Table::Interpolation::LogLinear)
    return coefficients[0][i] * exp(coefficients[1][i] * past);
  Value sum = coefficients.back()[i];
  for (std::size_t k = coefficients.size() - 1; k-- > 0;) sum = fma(sum, past, coefficients[k][i]);
  // A cubic goes on along its tangent.
  return goes_on && is_cubic ? fma(coefficients[1][i], (x - curve.x.knots[i]) - past, sum) : sum;
}

Value Tables::on_grid(const Table& table, const Prepared& grid, Value x, Value y) {
  const Tensor& z = grid.coefficients.front();
  const auto locate = table.beyond == Table::Beyond::Linear ? &Axis::locate_beyond : &Axis::locate;
  const std::pair<Value, Value> row = (grid.x.*locate)(lowering_.builder, x);
  const std::pair<Value, Value> column = (grid.y.*locate)(lowering_.builder, y);
  if (table.interpolation == Table::Interpolation::Previous) return z.at(row.first, column.first);
  const auto between = [](const Axis& axis, std::pair<Value, Value> at, const std::function<Value(Value)>& value) {
    const Value next = axis.next(at.first);
    const Value width = axis.knots[next] - axis.knots[at.first];
    const Value low = value(at.first);
    return fma(at.second / select(width > 0, width, 1), value(next) - low, low);
  };
  const Value value =
      between(grid.x, row, [&](Value i) { return between(grid.y, column, [&](Value j) { return z.at(i, j); }); });
  return table.interpolation == Table::Interpolation::LogLinear ? exp(value) : value;
}

Tensor Tables::look_up(int index, const Expr& call, const Context& context) {
  const Table& table = lowering_.model.tables[index];
  require_arguments(call, table.z ? 2 : 1, table.z ? 2 : 1);
  prepare(index);
  return elementwise(lowering_.builder, lower_arguments(call, context), [this, &table, index](const auto& x) {
    const Prepared& prepared = *prepared_[index];
    for (std::size_t i = 0; table.beyond == Table::Beyond::Fail && i < x.size(); ++i) {
      (i == 0 ? prepared.x : prepared.y).require_inside(lowering_.builder, table, x[i]);
    }
    return table.z ? on_grid(table, prepared, x[0], x[1]) : on_curve(table, prepared, x[0]);
  });
}

}  // namespace mcsim
