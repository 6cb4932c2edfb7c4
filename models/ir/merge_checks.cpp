#include <utility>

#include "models/ir/passes.hpp"

namespace mcsim::ir {
namespace {

using Kind = Statement::Kind;

/// A Fail on a uniform flag at the top level of the step fails the first step, if there is one.
void hoist_uniform_checks(Program& program) {
  const auto flag = [&](Op op, std::vector<Operand> operands) {
    return append(program, program.init, {.op = op, .operands = std::move(operands)}, Type::Flag);
  };
  Operand fails;
  for (Statement& s : program.step) {
    if (s.kind != Kind::Fail || !is_uniform(program, s.operands[0])) continue;
    fails = flag(Op::Or, {fails, std::exchange(s.operands[0], {})});
  }
  fails = flag(Op::And, {fails, flag(Op::Less, {Operand{}, program.steps})});
  if (program.stopped) {
    const Operand stopped = append(program, program.init, {.kind = Kind::Get, .target = *program.stopped}, Type::Flag);
    fails = flag(Op::And, {fails, flag(Op::Not, {stopped})});
  }
  program.init.push_back({.kind = Kind::Fail, .operands = {fails}});
}

/// By the flag of each test of a single value for NaN, that value.
std::vector<Operand> tested_values(const Program& program) {
  std::vector<Operand> values(program.temps.size());
  for_each_path_statement(program, [&](const Statement& s) {
    if (s.kind == Kind::Compute && s.op == Op::Unordered && s.operands[0].temp == s.operands[1].temp) {
      values[s.result] = s.operands[0];
    }
  });
  return values;
}

void pair_nan_checks(Program& program, Block& block, const std::vector<Operand>& tested) {
  Block paired;
  paired.reserve(block.size());
  Operand waiting;  // the value whose check is at paired[place], and has no partner yet
  std::size_t place = 0;
  for (Statement& s : block) {
    pair_nan_checks(program, s.body, tested);
    pair_nan_checks(program, s.otherwise, tested);
    if (s.kind == Kind::If || s.kind == Kind::Loop || s.kind == Kind::Break) waiting = {};
    const Operand value = s.kind == Kind::Fail && !s.operands[0].is_literal() ? tested[s.operands[0].temp] : Operand{};
    if (!value.is_literal() && waiting.is_literal()) {
      waiting = value;
      place = paired.size();
    } else if (!value.is_literal()) {
      paired[place].operands = {Operand{}};
      s.operands = {
          append(program, paired, {.op = Op::Unordered, .operands = {std::exchange(waiting, {}), value}}, Type::Flag)};
    }
    paired.push_back(std::move(s));
  }
  block = std::move(paired);
}

}  // namespace

void merge_checks(Program& program) {
  const std::vector<Operand> tested = tested_values(program);
  for (Block* block : {&program.init, &program.step, &program.finish}) pair_nan_checks(program, *block, tested);
  hoist_uniform_checks(program);
}

}  // namespace mcsim::ir
