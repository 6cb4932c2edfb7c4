#include "models/estimators/sensitivities/differentiate.hpp"

#include <cmath>
#include <set>

#include "models/estimators/sensitivities/directional_tangents.hpp"
#include "models/ir/copy.hpp"

namespace mcsim::estimators {

using ir::Value;

namespace {

class WithTangents : public ir::Copy {
 public:
  WithTangents(ir::Builder& out, const ir::Program& source, std::span<const Direction> directions)
      : Copy(out, source), tangents_(out, source, directions, [this](const ir::Array& a) { return array_like(a); }) {}

  DirectionalTangents& tangents() { return tangents_; }

 private:
  Value rewrite(const ir::Statement& s, const Values& x) override {
    const Value result = Copy::rewrite(s, x);
    tangents_.follow(s, x, result);
    return result;
  }

  DirectionalTangents tangents_;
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
  WithTangents copy(out, setup, {});
  DirectionalTangents& tangents = copy.tangents();
  tangents.add_direction(parameter, element, mirror);
  copy.emit_as_program();
  const DirectionalTangents::Along& along = tangents.directions().back();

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
