#include <algorithm>
#include <map>
#include <set>

#include "models/ir/passes.hpp"

namespace mcsim::ir {
namespace {

bool passes_nan_on(Op op) {
  constexpr Op kOps[] = {Op::Add,  Op::Subtract, Op::Multiply, Op::Divide, Op::Negate, Op::Fma, Op::Abs,
                         Op::Sqrt, Op::Min,      Op::Max,      Op::Pos,    Op::Exp,    Op::Log};
  return std::ranges::find(kOps, op) != std::end(kOps);
}

using Definitions = std::map<int, const Statement*>;

/// Whether `value` is a NaN whenever the variable was one. The search is bounded, and errs towards no.
bool inherits_nan(const Definitions& definitions, Operand value, int variable, int& budget) {
  const auto found = definitions.find(value.temp);
  if (found == definitions.end() || --budget < 0) return false;
  const Statement& s = *found->second;
  if (s.kind == Statement::Kind::Get) return s.target == variable;
  return s.kind == Statement::Kind::Compute && passes_nan_on(s.op) &&
         std::ranges::any_of(s.operands, [&](Operand x) { return inherits_nan(definitions, x, variable, budget); });
}

/// The values that the step leaves in variables which stay a NaN once they are one, each with its variable.
std::map<int, int> sticky_values(const Block& step, const Definitions& definitions) {
  std::map<int, int> times_set;
  for_each_statement(step, [&](const Statement& s) {
    if (s.kind == Statement::Kind::Set) ++times_set[s.target];
  });
  std::map<int, int> at_top_level;
  std::map<int, int> last_value;
  std::set<int> reset;
  for (const Statement& s : step) {
    if (s.kind != Statement::Kind::Set) continue;
    ++at_top_level[s.target];
    last_value[s.target] = s.operands[0].temp;
    int budget = 1000;
    if (!inherits_nan(definitions, s.operands[0], s.target, budget)) reset.insert(s.target);
  }
  std::map<int, int> sticky;
  for (const auto& [variable, temp] : last_value) {
    if (!reset.contains(variable) && at_top_level[variable] == times_set[variable]) sticky[temp] = variable;
  }
  return sticky;
}

}  // namespace

void defer_nan_checks(Program& program) {
  if (program.stopped) return;  // a NaN might never stop
  using Kind = Statement::Kind;
  Definitions definitions;
  for (const Statement& s : program.step) {
    if (s.result >= 0) definitions[s.result] = &s;
  }
  const std::map<int, int> sticky = sticky_values(program.step, definitions);

  Block checks;
  const auto emit = [&](Statement statement, Type type) {
    statement.result = static_cast<int>(program.temps.size());
    program.temps.push_back({type});
    return Operand{checks.emplace_back(std::move(statement)).result};
  };
  for (Statement& fail : program.step) {
    if (fail.kind != Kind::Fail || !definitions.contains(fail.operands[0].temp)) continue;
    const Statement& test = *definitions[fail.operands[0].temp];
    if (test.kind != Kind::Compute || test.op != Op::Unordered || test.operands[0].temp != test.operands[1].temp)
      continue;
    const auto found = sticky.find(test.operands[0].temp);
    if (found == sticky.end()) continue;
    const Operand last = emit({.kind = Kind::Get, .target = found->second}, program.variables[found->second]);
    const Operand is_nan = emit({.op = Op::Unordered, .operands = {last, last}}, Type::Flag);
    const Operand stepped = emit({.op = Op::Less, .operands = {Operand{}, program.steps}}, Type::Flag);
    const Operand failed = emit({.op = Op::And, .operands = {is_nan, stepped}}, Type::Flag);
    checks.push_back({.kind = Kind::Fail, .origin = fail.origin, .operands = {failed}});
    fail.operands = {Operand{}};
  }
  program.finish.insert(program.finish.begin(), checks.begin(), checks.end());
}

}  // namespace mcsim::ir
