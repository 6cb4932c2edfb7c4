#include "models/estimators/sensitivities/directional_tangents.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "models/ir/tangents.hpp"

namespace mcsim::estimators {

using ir::Value;

namespace {

/// Gives 1 if that element of that parameter is what moves.
Value own_part(const DirectionalTangents::Along& along, int parameter, Value element) {
  const Value is_parameter = equal(along.parameter, parameter);
  if (is_parameter.is(0)) return 0;
  const bool has_mirror = !along.mirror.is_literal() || !along.element.is(along.mirror.operand().number);
  return is_parameter & (equal(element, along.element) | (has_mirror ? equal(element, along.mirror) : 0.0));
}

}  // namespace

DirectionalTangents::DirectionalTangents(ir::Builder& out, const ir::Program& source,
                                         std::span<const Direction> directions, ArrayLike array_like)
    : out_(out), source_(source), array_like_(std::move(array_like)), seeds_(source) {
  for (const Direction& d : directions) add_direction(d.parameter, d.element, d.mirror);
}

void DirectionalTangents::add_direction(Value parameter, Value element, Value mirror) {
  Along along{parameter, element, mirror, static_cast<int>(directions_.size() + 1) * source_.columns,
              Values(source_.temps.size())};
  std::set<int> temps, arrays;
  for (const auto& [temp, seed] : seeds_.temps) {
    if (!own_part(along, seed.first, seed.second).is(0)) temps.insert(temp);
  }
  for (const auto& [array, own] : seeds_.arrays) {
    if (!parameter.is_literal() || parameter.is(own)) arrays.insert(array);
  }
  const Activity activity(source_, temps, arrays);
  for (int i = 0; i < std::ssize(source_.variables); ++i) {
    if (activity.variables[i] && source_.variables[i] == ir::Type::Real) along.variables[i] = out_.variable();
  }
  for (int i = 0; i < std::ssize(source_.arrays); ++i) {
    if (activity.arrays[i]) along.arrays[i] = array_like_(source_.arrays[i]);
  }
  directions_.push_back(std::move(along));
}

void DirectionalTangents::follow(const ir::Statement& s, const Values& x, Value result) {
  for (Along& along : directions_) {
    Values dx;
    for (const ir::Operand& operand : s.operands) dx.push_back(operand.is_literal() ? 0.0 : along.temps[operand.temp]);
    if (s.result < 0) {
      emit_effect(along, s, x, dx);
    } else if (source_.temps[s.result].type == ir::Type::Real) {
      const Value passed_on = tangent(along, s, x, dx, result), own = seed_of(along, s, x);
      along.temps[s.result] = own.is(0) ? passed_on : passed_on.is(0) ? own : own + passed_on;
    }
  }
}

Value DirectionalTangents::seed_of(const Along& along, const ir::Statement& s, const Values& x) const {
  if (const auto seed = seeds_.temps.find(s.result); seed != seeds_.temps.end())
    return own_part(along, seed->second.first, seed->second.second);
  const bool loads_seed = s.kind == Kind::Load && seeds_.arrays.contains(s.target);
  return loads_seed ? own_part(along, seeds_.arrays.at(s.target), x[0]) : 0.0;
}

Value DirectionalTangents::tangent(const Along& along, const ir::Statement& s, const Values& x, const Values& dx,
                                   Value result) {
  if (s.kind == Kind::Get && along.variables.contains(s.target)) return out_.get(along.variables.at(s.target));
  if (s.kind == Kind::Load && along.arrays.contains(s.target)) return out_.load(along.arrays.at(s.target), x[0]);
  const bool moves = std::ranges::any_of(dx, [](Value d) { return !d.is(0); });
  return s.kind == Kind::Compute && moves ? tangent_of_operation(s.op, x, dx, result) : 0.0;
}

void DirectionalTangents::emit_effect(const Along& along, const ir::Statement& s, const Values& x, const Values& dx) {
  if (s.kind == Kind::Set && along.variables.contains(s.target)) out_.set(along.variables.at(s.target), dx[0]);
  if (s.kind == Kind::Store && along.arrays.contains(s.target)) out_.store(along.arrays.at(s.target), x[0], dx[1]);
  if (s.kind == Kind::Record) out_.record(whole_add(x[0], along.first_column), dx[1]);
}

}  // namespace mcsim::estimators
