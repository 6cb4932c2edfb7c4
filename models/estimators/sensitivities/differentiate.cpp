#include "models/estimators/sensitivities/differentiate.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "models/estimators/sensitivities/reach.hpp"
#include "models/ir/copy.hpp"
#include "models/ir/tangents.hpp"

namespace mcsim::estimators {

using ir::Value;

namespace {

class WithTangents : public ir::Copy {
 public:
  WithTangents(ir::Builder& out, const ir::Program& source, const LoweredModel& model,
               const std::vector<Direction>& directions)
      : Copy(out, source) {
    for (const Direction& direction : directions) add_direction(Seed(model, direction), find_reach(model, direction));
  }

 private:
  /// Only what the direction reaches has a tangent; that of all else is 0.
  struct Along {
    Seed seed;
    int first_column;
    Values temps;
    std::map<int, ir::Variable> variables;
    std::map<int, ir::ArrayId> arrays;
  };

  void add_direction(const Seed& seed, const Reaches& reaches) {
    Along along{seed, static_cast<int>(directions_.size() + 1) * source.columns, Values(source.temps.size())};
    for (int i = 0; i < std::ssize(source.variables); ++i) {
      if (reaches.variables[i] != Reach::None && source.variables[i] == ir::Type::Real)
        along.variables[i] = out.variable();
    }
    for (int i = 0; i < std::ssize(source.arrays); ++i) {
      if (reaches.arrays[i] != Reach::None && i != seed.array) along.arrays[i] = array_like(source.arrays[i]);
    }
    directions_.push_back(std::move(along));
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
        along.temps[s.result] = tangent(along, s, x, dx, result);
      }
    }
    return result;
  }

  Value tangent(const Along& along, const ir::Statement& s, const Values& x, const Values& dx, Value result) {
    if (s.result == along.seed.temp) return 1;
    if (s.kind == Kind::Get && along.variables.contains(s.target)) return out.get(along.variables.at(s.target));
    if (s.kind == Kind::Load && s.target == along.seed.array) return equal(x[0], along.seed.element);
    if (s.kind == Kind::Load && along.arrays.contains(s.target)) return out.load(along.arrays.at(s.target), x[0]);
    const bool moves = std::ranges::any_of(dx, [](Value d) { return !d.is(0); });
    return s.kind == Kind::Compute && moves ? tangent_of_operation(s.op, x, dx, result) : 0.0;
  }

  void emit_effect(const Along& along, const ir::Statement& s, const Values& x, const Values& dx) {
    if (s.kind == Kind::Set && along.variables.contains(s.target)) out.set(along.variables.at(s.target), dx[0]);
    if (s.kind == Kind::Store && along.arrays.contains(s.target)) out.store(along.arrays.at(s.target), x[0], dx[1]);
    if (s.kind == Kind::Record) out.record(whole_add(x[0], along.first_column), dx[1]);
  }

  std::vector<Along> directions_;
};

}  // namespace

ir::Program differentiate(const LoweredModel& model, const std::vector<Direction>& directions) {
  ir::Program program = ir::rewritten<WithTangents>(model.program, model, directions);
  program.columns *= static_cast<int>(directions.size()) + 1;
  return program;
}

}  // namespace mcsim::estimators
