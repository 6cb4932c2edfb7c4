#include "models/estimators/sensitivities/differentiate.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "models/estimators/sensitivities/seeds.hpp"
#include "models/ir/copy.hpp"
#include "models/ir/tangents.hpp"

namespace mcsim::estimators {

using ir::Value;

namespace {

class WithTangents : public ir::Copy {
 public:
  /// Only what the direction reaches has a tangent; that of all else is 0.
  struct Along {
    Value parameter, element, mirror;
    int first_column = 0;
    Values temps;
    std::map<int, ir::Variable> variables;
    std::map<int, ir::ArrayId> arrays;
  };

  WithTangents(ir::Builder& out, const ir::Program& source, std::span<const Direction> directions)
      : Copy(out, source), seeds_(source) {
    for (const Direction& d : directions) add_direction(d.parameter, d.element, d.mirror);
  }

  /// If the three are no literals, setup decides which direction it is.
  void add_direction(Value parameter, Value element, Value mirror) {
    Along along{parameter, element, mirror, static_cast<int>(directions_.size() + 1) * source.columns,
                Values(source.temps.size())};
    std::set<int> temps, arrays;
    for (const auto& [temp, seed] : seeds_.temps) {
      if (!own_part(along, seed.first, seed.second).is(0)) temps.insert(temp);
    }
    for (const auto& [array, own] : seeds_.arrays) {
      if (!parameter.is_literal() || parameter.is(own)) arrays.insert(array);
    }
    const Activity activity(source, temps, arrays);
    for (int i = 0; i < std::ssize(source.variables); ++i) {
      if (activity.variables[i] && source.variables[i] == ir::Type::Real) along.variables[i] = out.variable();
    }
    for (int i = 0; i < std::ssize(source.arrays); ++i) {
      if (activity.arrays[i]) along.arrays[i] = array_like(source.arrays[i]);
    }
    directions_.push_back(std::move(along));
  }

  const Along& last_direction() const { return directions_.back(); }
  const Seeds& seeds() const { return seeds_; }

 private:
  /// Gives 1 if that element of that parameter is what moves.
  static Value own_part(const Along& along, int parameter, Value element) {
    const Value is_parameter = equal(along.parameter, parameter);
    if (is_parameter.is(0)) return 0;
    const bool has_mirror = !along.mirror.is_literal() || !along.element.is(along.mirror.operand().number);
    return is_parameter & (equal(element, along.element) | (has_mirror ? equal(element, along.mirror) : 0.0));
  }

  Value rewrite(const ir::Statement& s, const Values& x) override {
    const Value result = Copy::rewrite(s, x);
    for (Along& along : directions_) {
      Values dx;
      for (const ir::Operand& operand : s.operands)
        dx.push_back(operand.is_literal() ? 0.0 : along.temps[operand.temp]);
      if (s.result < 0) {
        emit_effect(along, s, x, dx);
      } else if (source.temps[s.result].type == ir::Type::Real) {
        const Value passed_on = tangent(along, s, x, dx, result), own = seed_of(along, s, x);
        along.temps[s.result] = own.is(0) ? passed_on : passed_on.is(0) ? own : own + passed_on;
      }
    }
    return result;
  }

  Value seed_of(const Along& along, const ir::Statement& s, const Values& x) const {
    if (const auto seed = seeds_.temps.find(s.result); seed != seeds_.temps.end())
      return own_part(along, seed->second.first, seed->second.second);
    const bool loads_seed = s.kind == Kind::Load && seeds_.arrays.contains(s.target);
    return loads_seed ? own_part(along, seeds_.arrays.at(s.target), x[0]) : 0.0;
  }

  Value tangent(const Along& along, const ir::Statement& s, const Values& x, const Values& dx, Value result) {
    if (s.kind == Kind::Get && along.variables.contains(s.target)) return out.get(along.variables.at(s.target));
    if (s.kind == Kind::Load && along.arrays.contains(s.target)) return out.load(along.arrays.at(s.target), x[0]);
    const bool moves = std::ranges::any_of(dx, [](Value d) { return !d.is(0); });
    return s.kind == Kind::Compute && moves ? tangent_of_operation(s.op, x, dx, result) : 0.0;
  }

  void emit_effect(const Along& along, const ir::Statement& s, const Values& x, const Values& dx) {
    if (s.kind == Kind::Set && along.variables.contains(s.target)) out.set(along.variables.at(s.target), dx[0]);
    if (s.kind == Kind::Store && along.arrays.contains(s.target)) out.store(along.arrays.at(s.target), x[0], dx[1]);
    if (s.kind == Kind::Record) out.record(whole_add(x[0], along.first_column), dx[1]);
  }

  Seeds seeds_;
  std::vector<Along> directions_;
};

/// These are the Reals and the arrays of setup that the paths read.
struct Frontier {
  explicit Frontier(const ir::Program& program) {
    ir::for_each_path_statement(program, [&](const ir::Statement& s) {
      if (s.kind == ir::Statement::Kind::Fail) return;
      if (s.kind == ir::Statement::Kind::Load && program.arrays[s.target].shared) arrays.insert(s.target);
      for (const ir::Operand x : s.operands) {
        if (!x.is_literal() && program.temps[x.temp].uniform && program.temps[x.temp].type == ir::Type::Real)
          temps.insert(x.temp);
      }
    });
  }
  std::set<int> temps, arrays;
};

}  // namespace

ir::Program differentiate(const ir::Program& program, std::span<const Direction> directions) {
  ir::Program both = ir::rewritten<WithTangents>(program, directions);
  both.columns *= static_cast<int>(directions.size()) + 1;
  return both;
}

// One program of tangents serves all directions, each of which is a run of its setup.
std::vector<SetupSlopes> slopes_of_setup(const ir::Program& program, std::span<const Direction> directions) {
  const Frontier frontier(program);
  ir::Program setup = program;
  setup.init = setup.step = setup.finish = {};
  ir::Builder out;
  const Value parameter = out.parameter(0), element = out.parameter(0), mirror = out.parameter(0);
  WithTangents tangents(out, setup, {});
  tangents.add_direction(parameter, element, mirror);
  tangents.emit_as_program();
  const WithTangents::Along& along = tangents.last_direction();

  std::vector<SetupSlopes> all;
  for (const Direction& direction : directions) {
    ir::Evaluator evaluator(out.program());
    evaluator.bind(parameter.operand().temp, direction.parameter);
    evaluator.bind(element.operand().temp, direction.element);
    evaluator.bind(mirror.operand().temp, direction.mirror);
    evaluator.run_setup();
    SetupSlopes& slopes = all.emplace_back();
    for (const int temp : frontier.temps)
      slopes.push_back({{.temp = temp}, evaluator.value(along.temps[temp].operand())});
    for (const int array : frontier.arrays) {
      if (const auto seed = tangents.seeds().arrays.find(array);
          seed != tangents.seeds().arrays.end() && seed->second == direction.parameter) {
        for (const int own : std::set{direction.element, direction.mirror}) slopes.push_back({{-1, array, own}, 1});
      }
      if (!along.arrays.contains(array)) continue;
      for (int i = 0; const double slope : evaluator.array(static_cast<int>(along.arrays.at(array)))) {
        if (slope != 0) slopes.push_back({{-1, array, i}, slope});
        ++i;
      }
    }
    std::erase_if(slopes, [](const auto& entry) { return entry.second == 0; });
  }
  return all;
}

SetupSlopes slopes_between(const ir::Program& below, const ir::Program& above, double width) {
  ir::Evaluator low(below), high(above);
  low.run_setup();
  high.run_setup();
  SetupSlopes slopes;
  const auto note = [&](SetupValue value, double from, double to) {
    if (from != to && !std::isunordered(from, to)) slopes.emplace_back(value, (to - from) / width);
  };
  const Frontier frontier(below);
  for (const int temp : frontier.temps) note({.temp = temp}, low.value({temp}), high.value({temp}));
  for (const int array : frontier.arrays) {
    for (int i = 0; i < below.arrays[array].size; ++i) note({-1, array, i}, low.array(array)[i], high.array(array)[i]);
  }
  return slopes;
}

}  // namespace mcsim::estimators
