#include "models/estimators/sensitivities/adjoints.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "models/ir/tangents.hpp"
#include "models/ir/tensor.hpp"

namespace mcsim::estimators {

using ir::Value;

namespace {

/// The values of setup are sources in their own right, so none is active by way of another.
Activity activity_of_path(ir::Program program, const std::set<int>& temps, const std::set<int>& arrays) {
  program.setup.clear();
  for (const int temp : temps) program.setup.push_back({.op = ir::Op::Parameter, .result = temp, .operands = {{}}});
  return {program, temps, arrays};
}

}  // namespace

Adjoints::SourcePlaces::SourcePlaces(const ir::Program& program, std::span<const SetupSlopes> slopes) {
  for (const SetupSlopes& of_direction : slopes) {
    for (const auto& [value, slope] : of_direction)
      (value.temp >= 0 ? temps : arrays).insert(std::max(value.temp, value.array));
  }
  for (const int temp : temps) of_temps[temp] = size++;
  for (const int array : arrays) of_arrays[array] = std::exchange(size, size + program.arrays[array].size);
}

Adjoints::Adjoints(ir::Builder& out, const ir::Program& source, std::span<const SetupSlopes> slopes)
    : Rerun(out, source),
      sources_(source, slopes),
      active_(activity_of_path(source, sources_.temps, sources_.arrays)),
      adjoints_(source.temps.size()) {
  ir::for_each_path_statement(source, [&](const ir::Statement& s) {
    if (s.kind == Kind::Draw) draws_.insert(s.result);
  });
}

bool Adjoints::is_wanted(const ir::Statement& s) const {
  const bool writes =
      (s.kind == Kind::Set && active_.variables[s.target]) || (s.kind == Kind::Store && active_.arrays[s.target]);
  const auto is_so = [&](const ir::Statement& inner) { return is_wanted(inner); };
  return writes || (s.kind == Kind::Record && active_.of(s.operands[1])) ||
         (s.result >= 0 && active_.temps[s.result]) || std::ranges::any_of(s.body, is_so) ||
         std::ranges::any_of(s.otherwise, is_so);
}

ir::ArrayId Adjoints::zeros(int size) {
  const ir::ArrayId array = out.array(size);
  out.loop(size, [&](Value i, ir::Label) { out.store(array, i, 0); });
  return array;
}

void Adjoints::begin_sweep(std::span<const SetupSlopes> slopes, const std::set<int>& outer_temps) {
  slopes_ = slopes;
  sources_ = {source, slopes};
  of_sources_ = zeros(sources_.size + 1);
  for (int id = 0; id < std::ssize(source.variables); ++id) {
    if (active_.variables[id]) out.set(of_variables_[id] = out.variable(), 0);
  }
  for (int id = 0; id < std::ssize(source.arrays); ++id) {
    if (active_.arrays[id]) of_arrays_[id] = zeros(source.arrays[id].size);
  }
  for (const std::set<int>& temps : {sources_.temps, outer_temps}) {
    for (const int temp : temps) {
      adjoints_[temp] = {};
      out.set(adjoints_[temp].rest.emplace(out.variable()), 0);
    }
  }
}

void Adjoints::sweep(std::span<const ir::Statement> block, Value column) {
  column_ = column;
  reverse_frame(block);
}

// Every direction gets as many terms as the one with the most, so that one loop serves them.
void Adjoints::end_sweep(const Derivative& use) {
  for (const auto& [temp, place] : sources_.of_temps) out.store(of_sources_, place, adjoint_of(temp).value_or(0));
  std::size_t width = 1;
  for (const SetupSlopes& of_direction : slopes_) width = std::max(width, of_direction.size());
  std::vector<double> places, weights;
  for (const SetupSlopes& of_direction : slopes_) {
    for (std::size_t i = 0; i < width; ++i) {
      places.push_back(i < of_direction.size() ? sources_.of(of_direction[i].first) : sources_.size);
      weights.push_back(i < of_direction.size() ? of_direction[i].second : 0);
    }
  }
  const bool are_finite = std::ranges::all_of(weights, [](double x) { return std::isfinite(x); });
  const Shape shape = Shape::matrix(static_cast<int>(slopes_.size()), static_cast<int>(width));
  const Tensor place = host_tensor(out, shape, std::move(places)), weight = host_tensor(out, shape, std::move(weights));
  repeat(out, shape.rows, [&](Value direction) {
    const ir::Variable sum = out.variable();
    out.set(sum, 0);
    repeat(out, shape.columns, [&](Value i) {
      const Value adjoint = out.load(of_sources_, compute(ir::Op::WholePart, {place.at(direction, i)}));
      const Value slope = are_finite ? weight.at(direction, i) : select(equal(adjoint, 0), 0, weight.at(direction, i));
      out.set(sum, fma(slope, adjoint, out.get(sum)));
    });
    use(direction, out.get(sum));
  });
}

void Adjoints::reverse_frame(std::span<const ir::Statement> block) {
  std::vector<ir::Variable> gathering;
  std::vector<ir::Variable>* const outer = std::exchange(starts_at_zero_, &gathering);
  ir::Block reversed = out.capture([&] { reverse(block); });
  for (const ir::Variable variable : gathering) out.set(variable, 0);
  out.append(std::move(reversed));
  starts_at_zero_ = outer;
}

/// What follows a statement that may leave the block counts as a block of its own.
void Adjoints::reverse(std::span<const ir::Statement> block) {
  if (block.empty()) return;
  const void* const outer = std::exchange(block_, block.data());
  std::size_t size = 0;
  std::optional<Value> went_on;
  while (size < block.size() && !went_on) {
    const ir::Statement& s = block[size++];
    if (s.result >= 0) adjoints_[s.result] = {block_, starts_at_zero_};
    went_on = went_on_after(s);
  }
  if (went_on) out.branch(*went_on, [&] { reverse(block.subspan(size)); });
  while (size-- > 0) {
    if (is_wanted(block[size])) reverse(block[size]);
  }
  block_ = outer;
}

void Adjoints::reverse(const ir::Statement& s) {
  if (s.kind == Kind::If) {
    return out.branch(
        value_of(s.operands[0]), [&] { reverse(s.body); }, [&] { reverse(s.otherwise); });
  }
  if (is_true_loop(s))
    return for_each_turn_backwards(
        s, [&] { return has_adjoint_to_pass(s); }, [&] { reverse_frame(s.body); });
  if (s.kind == Kind::Loop) return reverse(s.body);
  if (s.kind == Kind::Record) return pass_on(s.operands[1], equal(value_of(s.operands[0]), column_));
  if (s.kind == Kind::Set) {
    pass_on(s.operands[0], out.get(of_variables_[s.target]));
    return out.set(of_variables_[s.target], 0);
  }
  if (s.kind == Kind::Store) {
    const Value index = value_of(s.operands[0]);
    pass_on(s.operands[1], out.load(of_arrays_[s.target], index));
    return out.store(of_arrays_[s.target], index, 0);
  }
  const std::optional<Value> adjoint = adjoint_of(s.result);
  if (!adjoint) return;
  if (s.kind == Kind::Get) out.set(of_variables_[s.target], out.get(of_variables_[s.target]) + *adjoint);
  if (s.kind == Kind::Load) reverse_load(s, *adjoint);
  if (s.kind == Kind::Compute) reverse_operation(s, *adjoint);
}

// A payoff is often flat on most paths. The test pays where a core's lanes part anyway, as in a loop that may end
// early.
Value Adjoints::has_adjoint_to_pass(const ir::Statement& loop) {
  bool has_other_results = false;
  std::set<int> results;
  const StorageSet shared = loop_states().shared_with_outside(loop);
  ir::for_each_statement(loop.body, [&](const ir::Statement& s) {
    if (s.kind == Kind::Set && is_wanted(s) && shared.variables.contains(s.target)) results.insert(s.target);
    if (s.kind == Kind::Record || s.kind == Kind::Store) has_other_results |= is_wanted(s);
  });
  if (has_other_results || !may_end_early(loop)) return 1;
  Value has_any = 0;
  for (const int id : results) has_any = has_any | not_equal(out.get(of_variables_[id]), 0);
  return has_any;
}

void Adjoints::reverse_load(const ir::Statement& load, Value adjoint) {
  const bool is_source = sources_.arrays.contains(load.target);
  const ir::ArrayId array = is_source ? of_sources_ : of_arrays_[load.target];
  const Value index = whole_add(value_of(load.operands[0]), is_source ? sources_.of_arrays.at(load.target) : 0);
  out.store(array, index, out.load(array, index) + adjoint);
}

void Adjoints::reverse_operation(const ir::Statement& s, Value adjoint) {
  using enum ir::Op;
  Values x;
  for (const ir::Operand operand : s.operands) x.push_back(value_of(operand));
  const Value y = value_of({s.result});
  const bool is_wild = adjoints_[s.result].may_be_infinite;
  for (std::size_t i = 0; i < x.size(); ++i) {
    if (!active_.of(s.operands[i])) continue;
    Values only(x.size());
    only[i] = adjoint;
    Value part = linear_tangent(s.op, x, only, y);
    // A value that the column does not use may be a NaN or an infinity, as that of a side which a test passes over.
    const bool is_product = i < 2 && (s.op == Multiply || s.op == Fma) && !is_surely_finite(s.operands[1 - i]);
    if (is_product || s.op == Exp || s.op == Abs || s.op == Divide) part = select(equal(adjoint, 0), 0, part);
    // In sqrt(a*b) at b = 0, the slope by a is 0, though that of the root is infinite.
    if (is_wild && i < 2 && (s.op == Multiply || s.op == Fma)) part = select(equal(x[1 - i], 0), 0, part);
    if (is_wild && i == 1 && s.op == Divide) part = select(equal(x[0], 0), 0, part);
    adjoints_[s.operands[i].temp].may_be_infinite |= is_wild || s.op == Sqrt || s.op == Pow || s.op == Cbrt;
    pass_on(s.operands[i], part);
  }
}

bool Adjoints::is_surely_finite(ir::Operand x) const {
  return x.is_literal() ? std::isfinite(x.number) : draws_.contains(x.temp);
}

void Adjoints::pass_on(ir::Operand to, Value part) {
  if (!active_.of(to) || part.is(0)) return;
  Adjoint& adjoint = adjoints_[to.temp];
  if (adjoint.block == block_) {
    adjoint.own = adjoint.own ? *adjoint.own + part : part;
    return;
  }
  if (!adjoint.rest) adjoint.rest = adjoint.starts_at_zero->emplace_back(out.variable());
  out.set(*adjoint.rest, out.get(*adjoint.rest) + part);
}

std::optional<Value> Adjoints::adjoint_of(int temp) {
  const Adjoint& adjoint = adjoints_[temp];
  if (!adjoint.rest) return adjoint.own;
  return adjoint.own ? *adjoint.own + out.get(*adjoint.rest) : out.get(*adjoint.rest);
}

}  // namespace mcsim::estimators
