#include "models/estimators/trials/carried_state.hpp"

#include <algorithm>
#include <set>

#include "models/ir/flow.hpp"
#include "models/ir/loops/effects.hpp"
#include "models/lower/learning/learnt.hpp"

namespace mcsim::estimators {
namespace {

/// It is the set of the ways in which a value may depend on one variable, x.
using Dependence = unsigned;
constexpr Dependence kFree = 1;
constexpr Dependence kShifted = 2;  // It is x plus something free.
constexpr Dependence kScaled = 4;   // Likewise, but x has a factor, which is the same for all paths.
constexpr Dependence kTangled = 8;

class TotalFinder : public ir::Flow<Dependence> {
 public:
  TotalFinder(const ir::Program& program, const CarriedState& state, int total, int choice)
      : Flow(program), program_(program), total_(total), choice_(choice) {
    for (const int variable : state.variables) variables_[variable] = kFree;
    for (const int array : state.arrays) arrays_[array] = kFree;
    variables_[total] = kShifted;
    settle(program);
  }

  bool is_total() const {
    return output_ == kFree || (variables_[total_] == kShifted && (output_ == kShifted || output_ == kScaled));
  }

  void mark_features(Occasions& occasions) const {
    ir::for_each_statement(program_.step, [&](const ir::Statement& s) {
      if (s.kind != Kind::Trace) return;
      std::vector<Feature>& features = occasions.sites[program_.probes[s.target].shape[0]].features;
      // In the gain, the total cancels.
      for (std::size_t i = kGain + 1; i < features.size(); ++i)
        features[i].is_ignored |= as_control(of(s.operands[kFirstFeature + i])) != 0;
    });
  }

 private:
  Dependence of(ir::Operand x) const override { return x.is_literal() ? kFree : temps_[x.temp]; }
  Dependence as_control(Dependence x) const override { return (x & ~kFree) != 0 ? kTangled : 0; }

  static Dependence of_sum(Dependence a, Dependence b) {
    if (a == 0 || b == 0) return 0;
    const Dependence both = (a & ~kFree) != 0 && (b & ~kFree) != 0 ? kScaled : 0;
    return ((a & kFree) != 0 ? b : 0) | ((b & kFree) != 0 ? a : 0) | both | ((a | b) & kTangled);
  }
  static Dependence scaled(Dependence x) { return (x & kShifted) != 0 ? (x & ~kShifted) | kScaled : x; }
  /// Two factors that meet in one value need not be equal.
  static Dependence merged(Dependence x) { return (x & kScaled) != 0 ? x | kTangled : x; }

  Dependence of_product(ir::Operand a, ir::Operand b) const {
    if (is_uniform(program_, a) || is_uniform(program_, b)) return scaled(of(is_uniform(program_, a) ? b : a));
    return kFree | as_control(of(a) | of(b));
  }

  Dependence of_result(const ir::Statement& s, Dependence read) const override {
    const std::vector<ir::Operand>& x = s.operands;
    const Dependence otherwise = kFree | as_control(read);
    if (s.kind == Kind::Get) return read;
    if (s.kind != Kind::Compute) return otherwise;
    switch (s.op) {
      case ir::Op::Add:
        return of_sum(of(x[0]), of(x[1]));
      case ir::Op::Subtract:
        return of_sum(of(x[0]), scaled(of(x[1])));
      case ir::Op::Negate:
        return scaled(of(x[0]));
      case ir::Op::Multiply:
        return of_product(x[0], x[1]);
      case ir::Op::Divide:
        return is_uniform(program_, x[1]) ? scaled(of(x[0])) : otherwise;
      case ir::Op::Fma:
        return of_sum(of_product(x[0], x[1]), of(x[2]));
      case ir::Op::Select:
        return merged(of(x[1]) | of(x[2])) | as_control(of(x[0]));
      default:
        return otherwise;
    }
  }

  void follow_effect(const ir::Statement& s, Dependence read, Dependence control) override {
    if (s.kind == Kind::Set && s.target == choice_) return raise(variables_[choice_], kFree | control);
    if (s.kind == Kind::Trace) raise(variables_[choice_], as_control(of(s.operands[kIsEligible])));
    if (s.kind == Kind::Record && s.operands[0].is_literal() && s.operands[0].number == 0)
      raise(output_, of(s.operands[1]) | control);
    Flow::follow_effect(s, merged(read), control);
  }

  const ir::Program& program_;
  int total_, choice_;
  Dependence output_ = 0;
};

}  // namespace

CarriedState::CarriedState(const ir::Program& program) {
  ir::Effects at_start, later;
  for (const ir::Statement& s : program.init) at_start.add(s);
  // A variable that each step sets before it reads it, as a counter of draws is, hands nothing on.
  std::set<int> set_anew;
  for (const ir::Statement& s : program.step) {
    if (s.kind == ir::Statement::Kind::Set && !later.read_variables.contains(s.target)) set_anew.insert(s.target);
    later.add(s);
  }
  std::erase_if(later.read_variables, [&](int variable) { return set_anew.contains(variable); });
  for (const ir::Statement& s : program.finish) later.add(s);
  if (program.stopped) later.read_variables.insert(*program.stopped);
  std::ranges::set_intersection(at_start.set_variables, later.read_variables, std::back_inserter(variables));
  std::ranges::set_intersection(at_start.stored_arrays, later.read_arrays, std::back_inserter(arrays));
  size += static_cast<int>(variables.size());
  for (const int array : arrays) size += program.arrays[array].size;
}

ir::Value as_type(ir::Value x, ir::Type type) {
  if (type != ir::Type::Whole) return type == ir::Type::Flag ? not_equal(x, 0) : x;
  return whole_subtract(safe_index(pos(x), ir::kMaxCount), safe_index(pos(-x), ir::kMaxCount));
}

std::vector<bool> find_totals(ir::Program program, const CarriedState& state, Occasions& occasions) {
  program.init.clear();
  std::vector<bool> are_totals(state.size);
  for (std::size_t i = 0; i < state.variables.size(); ++i) {
    const int variable = state.variables[i];
    const TotalFinder finder(program, state, variable, occasions.sites[0].choice);
    are_totals[i + 1] = variable != program.stopped && finder.is_total();
    if (are_totals[i + 1]) finder.mark_features(occasions);
  }
  return are_totals;
}

}  // namespace mcsim::estimators
