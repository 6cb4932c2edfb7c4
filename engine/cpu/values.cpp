#include "engine/cpu/values.hpp"

#include <algorithm>

namespace mcsim::cpu {

Values::Values(const ir::Program& program, const ir::Evaluator& setup, const Analysis& facts, Emitter& out)
    : program_(program),
      setup_(setup),
      facts_(facts),
      out_(out),
      temps_(facts.temps.size()),
      variables_(facts.variables.size()),
      aliased_until_(facts.variables.size()),
      feeds_(facts.temps.size(), -1) {
  find_feeds();
}

Register Values::source(ir::Operand operand) {
  return ir::is_uniform(program_, operand) ? out_.registers.constant(setup_.value(operand)) : temps_[operand.temp];
}

Register Values::number(ir::Operand operand) {
  const Register r = source(operand);
  if (r.bank != Bank::Masks) return r;
  return out_.emit_scratch(ir::Op::Select, Bank::Vectors, {r, out_.registers.constant(1), out_.registers.constant(0)});
}

Register Values::flag(Register r) {
  return r.bank != Bank::Vectors ? r
                                 : out_.emit_scratch(ir::Op::NotEqual, Bank::Masks, {r, out_.registers.constant(0)});
}

Bank Values::bank_of_variable(int id) const {
  if (!facts_.variables[id].varies) return Bank::Scalars;
  return program_.variables[id] == ir::Type::Flag ? Bank::Masks : Bank::Vectors;
}

Register Values::variable(int id) {
  std::optional<Register>& r = variables_[id];
  if (!r) r = out_.registers.take(bank_of_variable(id), facts_.variables[id].last_use);
  return *r;
}

bool Values::outlasts(int id, int line, int temp) const {
  const std::vector<int>& sets = facts_.variables[id].sets;
  const auto next = std::ranges::upper_bound(sets, line);
  return next == sets.end() || *next >= facts_.temps[temp].last_use;
}

Register Values::alias(int temp, int id) {
  aliased_until_[id] = std::max(aliased_until_[id], facts_.temps[temp].last_use);
  return temps_[temp] = out_.registers.hold(variable(id), facts_.temps[temp].last_use);
}

void Values::find_feeds() {
  for (int id = 0; id < std::ssize(facts_.variables); ++id) {
    int previous = -1;
    for (const int line : facts_.variables[id].uses) {
      const ir::Statement& s = *facts_.lines[line].statement;
      if (s.kind == ir::Statement::Kind::Set && !facts_.merges[line] && !ir::is_uniform(program_, s.operands[0])) {
        const int temp = s.operands[0].temp;
        const int made = facts_.temps[temp].line;
        const bool next = previous < made && facts_.lines[made].region == facts_.lines[line].region;
        if (next && outlasts(id, line, temp)) feeds_[temp] = id;
      }
      previous = line;
    }
  }
}

Register Values::result(int temp, Bank bank) {
  const int id = feeds_[temp];
  if (id >= 0 && bank_of_variable(id) == bank && aliased_until_[id] <= out_.line) return alias(temp, id);
  return temps_[temp] = out_.registers.take(bank, facts_.temps[temp].last_use);
}

void Values::get(const ir::Statement& s) {
  if (outlasts(s.target, out_.line, s.result)) {
    alias(s.result, s.target);
    return;
  }
  const Register from = variable(s.target);
  out_.emit(Opcode::Copy, result(s.result, from.bank), {from});
}

void Values::set(const ir::Statement& s) {
  const Register to = variable(s.target);
  if (const Register bit = source(s.operands[0]);
      bit.bank == Bank::Masks && to.bank == Bank::Vectors && !facts_.merges[out_.line]) {
    out_.emit(Opcode::Compute, to, {bit, out_.registers.constant(1), out_.registers.constant(0)}).op = ir::Op::Select;
    return;
  }
  const Register from = to.bank == Bank::Masks ? flag(s.operands[0]) : number(s.operands[0]);
  if (same(from, to)) return;
  out_.emit(facts_.merges[out_.line] ? Opcode::Merge : Opcode::Copy, to, {from});
}

void Values::keep_from_inputs(int temp) {
  if (feeds_[temp] >= 0 && aliased_until_[feeds_[temp]] == out_.line) feeds_[temp] = -1;
}

bool Values::ends_here(int temp) const {
  const TempFacts& facts = facts_.temps[temp];
  return facts_.lines[facts.line].statement->kind == ir::Statement::Kind::Compute && facts.last_use == out_.line &&
         feeds_[temp] < 0;
}

}  // namespace mcsim::cpu
