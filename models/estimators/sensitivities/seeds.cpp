#include "models/estimators/sensitivities/seeds.hpp"

#include <algorithm>
#include <string>

#include "models/estimators/sensitivities/reach.hpp"
#include "models/ir/flow.hpp"
#include "models/ir/passes.hpp"

namespace mcsim::estimators {
namespace {

constexpr const char* kSeedLabel = "seed";

class ActivityFinder : public ir::Flow<Reach> {
 public:
  ActivityFinder(const ir::Program& program, const std::set<int>& temps, const std::set<int>& arrays)
      : Flow(program), program_(program), source_temps_(temps), source_arrays_(arrays) {
    settle(program);
  }

  void fill(Activity& activity) const {
    const auto flags = [](const std::vector<Reach>& marks) {
      std::vector<bool> is_active(marks.size());
      for (std::size_t i = 0; i < marks.size(); ++i) is_active[i] = marks[i] != Reach::None;
      return is_active;
    };
    activity.temps = flags(temps_);
    activity.variables = flags(variables_);
    activity.arrays = flags(arrays_);
  }

 private:
  Reach as_control(Reach /*mark*/) const override { return Reach::None; }

  Reach of_result(const ir::Statement& s, Reach read) const override {
    if (program_.temps[s.result].type != ir::Type::Real || s.kind == Kind::Draw) return Reach::None;
    const bool is_source =
        source_temps_.contains(s.result) || (s.kind == Kind::Load && source_arrays_.contains(s.target));
    return is_source ? Reach::Slope : read;
  }

  const ir::Program& program_;
  const std::set<int>&source_temps_, &source_arrays_;
};

}  // namespace

ir::Program with_seeds_marked(LoweredModel model, std::span<const Direction> directions) {
  ir::Program& program = model.program;
  const auto mark = [&](ir::Statement& s, int parameter, int element) {
    program.origins.push_back(
        {program.origins[s.origin].at, "", {kSeedLabel, std::to_string(parameter), std::to_string(element)}});
    s.origin = static_cast<int>(program.origins.size()) - 1;
  };
  std::map<int, std::pair<int, int>> temps;
  std::set<int> marked_arrays;
  for (const Direction& direction : directions) {
    const ParameterValue& parameter = model.parameters[direction.parameter];
    if (!parameter.temps.empty()) {
      for (const int element : {direction.element, direction.mirror})
        temps[parameter.temps[element]] = {direction.parameter, element};
    } else if (marked_arrays.insert(parameter.array).second) {
      // An array has no origin of its own, so a load stands for it. A parameter as its index keeps it from being merged
      // with another load.
      const auto uniform = [&](ir::Operand x) { return program.temps[x.temp].uniform = true, x; };
      const auto computed = [&](ir::Op op, std::vector<ir::Operand> x, ir::Type type) {
        return uniform(ir::append(program, program.setup, {.op = op, .operands = std::move(x)}, type));
      };
      const ir::Operand first =
          computed(ir::Op::Index, {computed(ir::Op::Parameter, {{}}, ir::Type::Real), {.number = 1}}, ir::Type::Whole);
      uniform(ir::append_load(program, program.setup, parameter.array, first, ir::Type::Real));
      mark(program.setup.back(), direction.parameter, 0);
    }
  }
  for (ir::Statement& s : program.setup) {
    if (const auto found = temps.find(s.result); found != temps.end())
      mark(s, found->second.first, found->second.second);
  }
  return std::move(program);
}

Seeds::Seeds(const ir::Program& marked) {
  for (const ir::Statement& s : marked.setup) {
    const std::vector<std::string>& labels = marked.origins[s.origin].labels;
    if (labels.size() != 3 || labels[0] != kSeedLabel) continue;
    if (s.kind == ir::Statement::Kind::Load) arrays[s.target] = std::stoi(labels[1]);
    if (s.op == ir::Op::Parameter) temps[s.result] = {std::stoi(labels[1]), std::stoi(labels[2])};
  }
}

Activity::Activity(const ir::Program& program, const std::set<int>& source_temps, const std::set<int>& source_arrays) {
  ActivityFinder(program, source_temps, source_arrays).fill(*this);
}

}  // namespace mcsim::estimators
