#include "models/lower/ode/jacobian.hpp"

#include <algorithm>
#include <boost/dynamic_bitset.hpp>
#include <utility>

#include "models/ir/element_dependence.hpp"
#include "models/ir/sparse_tangents.hpp"
#include "models/ir/tangents.hpp"

namespace mcsim {

using ir::Value;

namespace {

constexpr double kProductsForEachUnknown = 40;

RateTraits traits_of(const ir::Block& block) {
  using enum ir::Op;
  RateTraits traits;
  ir::for_each_statement(block, [&](const ir::Statement& s) {
    const auto is_among = [&](std::initializer_list<ir::Op> ops) {
      return s.kind == ir::Statement::Kind::Compute && std::ranges::count(ops, s.op) > 0;
    };
    ++traits.statements;
    traits.has_roots |= is_among({Sqrt, Cbrt, Pow, Log, Log10, Log2, Asin, Acos});
    traits.may_pulse |= is_among({Less, LessEqual, Min, Max, Pos, Sign, Floor, Ceil, Round, Exp, Tanh}) ||
                        s.kind == ir::Statement::Kind::Search;
  });
  return traits;
}

Value finite_or_zero(Value slope, const RateTraits& traits) {
  return traits.has_roots ? select(is_finite(slope), slope, 0) : slope;
}

/// Each derivative that can be nonzero gets code of its own.
Linearisation linearise_written_out(ir::Builder& builder, const RateEquations& equations, const Cells& y, Value t) {
  const int size = equations.size();
  std::vector<Value> inputs, rates;
  inputs.reserve(size + 1);
  for (int i = 0; i < size; ++i) inputs.push_back(y[i]);
  ir::Block block = builder.capture([&] { rates = equations.rates(inputs, t); });
  inputs.push_back(t);
  const RateTraits traits = traits_of(block);
  const std::vector<ir::Gradient> gradients = emit_gradients(builder, std::move(block), inputs, rates);

  const double most_products =
      y.is_written_out() ? kProductsForEachUnknown * equations.most_unknowns_in_variables() : 0;
  Pattern pattern(size);
  for (int i = 0; i < size; ++i) {
    for (const auto& [input, slope] : gradients[i]) {
      if (input < size) pattern[i].push_back(input);
    }
  }
  Linearisation found{SparseLu(builder, pattern, most_products), y.like(), {}, traits};
  if (equations.reads_time()) found.time_slopes.emplace(y.like()).fill([](Value) { return 0; });
  found.matrix.cells().fill([](Value) { return 0; });
  for (int i = 0; i < size; ++i) {
    found.rates.set(i, rates[i]);
    for (const auto& [input, slope] : gradients[i]) {
      if (input < size) found.matrix.cells().set(found.matrix.cell_of(i, input), -finite_or_zero(slope, traits));
      if (input == size) found.time_slopes.value().set(i, finite_or_zero(slope, traits));
    }
  }
  return found;
}

/// Columns that share no row get one colour, and one tangent then gives them all (Curtis, Powell and Reid, 1974).
std::vector<double> colour_columns(const Pattern& pattern) {
  const std::size_t size = pattern.size();
  Pattern rows_of(size);
  for (std::size_t i = 0; i < size; ++i) {
    for (const int j : pattern[i]) rows_of[j].push_back(static_cast<int>(i));
  }
  std::vector<boost::dynamic_bitset<>> free_in_row(size, boost::dynamic_bitset<>(size).set());
  std::vector<double> colours;
  for (const std::vector<int>& rows : rows_of) {
    boost::dynamic_bitset<> free = boost::dynamic_bitset<>(size).set();
    for (const int i : rows) free &= free_in_row[i];
    const std::size_t colour = free.find_first();
    for (const int i : rows) free_in_row[i].reset(colour);
    colours.push_back(static_cast<double>(colour));
  }
  return colours;
}

/// One copy of the rates' code carries a tangent, and runs once for each colour. The time has the last colour.
Linearisation linearise_by_colours(ir::Builder& builder, const RateEquations& equations, const Cells& y, Value t) {
  const Cells rates = y.like(), direction = y.like(), slopes = y.like();
  const ir::Variable time = builder.variable(), time_direction = builder.variable();
  ir::Block block = builder.capture([&] { equations.emit_rates(y, builder.get(time), rates); });
  const RateTraits traits = traits_of(block);
  const Pattern pattern = element_dependence(builder, block, y.array(), rates.array());
  Linearisation found{SparseLu(builder, pattern, 0), rates, {}, traits};
  if (equations.reads_time()) found.time_slopes = y.like();

  const std::vector<double> colours = colour_columns(pattern);
  const int time_colour = static_cast<int>(std::ranges::max(colours)) + 1;
  Pattern rows_by_colour(time_colour + 1), cells_by_colour(time_colour + 1);
  for (int i = 0; i < equations.size(); ++i) {
    for (const int j : pattern[i]) {
      rows_by_colour[static_cast<int>(colours[j])].push_back(i);
      cells_by_colour[static_cast<int>(colours[j])].push_back(found.matrix.cell_of(i, j));
    }
  }
  std::vector<double> cell_list;
  for (const std::vector<int>& cells : cells_by_colour) cell_list.insert(cell_list.end(), cells.begin(), cells.end());
  const ir::ArrayId cell_table = padded_data(builder, std::move(cell_list));

  const Cells& cells = found.matrix.cells();
  cells.fill([](Value) { return 0; });
  builder.set(time, t);
  builder.loop(time_colour + (found.time_slopes ? 1 : 0), [&](Value colour, ir::Label) {
    direction.fill([&](Value j) { return equal(entry_at(builder, colours, j), colour); });
    builder.set(time_direction, equal(colour, time_colour));
    ir::Tangents tangents(builder);
    tangents.pair(time, time_direction);
    tangents.pair(y.array(), direction.array());
    tangents.pair(rates.array(), slopes.array());
    tangents.emit(std::move(block));
    IndexRows(builder, rows_by_colour, false).for_each(colour, [&](Value row, Value place) {
      const Value cell = safe_index(builder.load(cell_table, place), cells.size());
      cells.set(cell, -finite_or_zero(slopes[row], traits));
    });
  });
  if (found.time_slopes) found.time_slopes->fill([&](Value i) { return finite_or_zero(slopes[i], traits); });
  return found;
}

}  // namespace

Linearisation linearise(ir::Builder& builder, const RateEquations& equations, const Cells& y, Value t) {
  return (equations.is_written_out() ? linearise_written_out : linearise_by_colours)(builder, equations, y, t);
}

}  // namespace mcsim
