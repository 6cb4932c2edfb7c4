#include "models/lower/time/time_arithmetic.hpp"

#include <algorithm>
#include <utility>

namespace mcsim {

using ir::Op;
using ir::Value;

Value TimeArithmetic::note_time(Value t, Value slack) {
  if (!t.is_literal()) of_temps_[t.operand().temp] = slack;
  return t;
}

void TimeArithmetic::apply() {
  ir::Program& program = builder_.program();
  for (ir::Block* block : {&program.init, &program.step, &program.finish}) {
    if (of_temps_.empty()) return;
    of_variables_.clear();
    rewrite(*block);
  }
}

Value TimeArithmetic::slack_of(ir::Operand operand) const {
  const auto found = of_temps_.find(operand.temp);
  return found == of_temps_.end() ? 0.0 : found->second;
}

void TimeArithmetic::rewrite(ir::Block& block) {
  using Kind = ir::Statement::Kind;
  ir::Block original = std::exchange(block, {});
  builder_.in_path(block, [&] {
    for (ir::Statement& s : original) {
      const ir::Builder::At at(builder_, s.origin);
      rewrite(s.body);
      rewrite(s.otherwise);
      const bool reads_time = std::ranges::any_of(s.operands, [&](ir::Operand x) { return !slack_of(x).is(0); });
      if (s.kind == Kind::Get && of_variables_.contains(s.target)) of_temps_[s.result] = of_variables_[s.target];
      // A slack that differs between paths is out of scope where the variable is read.
      if (s.kind == Kind::Set && reads_time && slack_of(s.operands[0]).is_uniform()) {
        of_variables_[s.target] = slack_of(s.operands[0]);
      }
      if (reads_time && (s.kind == Kind::Compute || s.kind == Kind::Search)) {
        if (s.kind == Kind::Compute) of_temps_.try_emplace(s.result, slack_of_result(s));
        s.operands[0] = snapped_operand(s).operand();
      }
      block.push_back(std::move(s));
    }
  });
}

/// Emits what the statement should take for its first operand.
Value TimeArithmetic::snapped_operand(const ir::Statement& s) const {
  const Value a(&builder_, s.operands[0]);
  const Value b(&builder_, s.operands.back());
  const Value slack = slack_of(s.operands[0]);
  if (s.kind == ir::Statement::Kind::Search) return a + slack;
  switch (s.op) {
    case Op::Less:
    case Op::LessEqual:
    case Op::Equal:
    case Op::NotEqual:
      return select(abs(a - b) < slack + slack_of(s.operands[1]), b, a);
    case Op::Floor:
    case Op::FloorDivide:
    case Op::WholePart:
      return a + slack;
    case Op::Ceil:
      return a - slack;
    case Op::Modulo:
      return select(abs(a - b * compute(Op::Round, {a / b})) < slack, 0, a);
    default:
      return a;
  }
}

Value TimeArithmetic::slack_of_result(const ir::Statement& s) const {
  const auto slack = [&](std::size_t i) { return slack_of(s.operands[i]); };
  const auto size = [&](std::size_t i) { return abs(Value(&builder_, s.operands[i])); };
  if (builder_.program().temps[s.result].type != ir::Type::Real) return 0;
  switch (s.op) {
    case Op::Add:
    case Op::Subtract:
    case Op::Min:
    case Op::Max:
      return max(slack(0), slack(1));
    case Op::Select:
      return max(slack(1), slack(2));
    case Op::Negate:
    case Op::Abs:
    case Op::Pos:
    case Op::Modulo:
      return slack(0);
    case Op::Multiply:
      return slack(0).is(0) ? slack(1) * size(0) : slack(0) * size(1);
    case Op::Divide:
      return slack(0).is(0) ? 0.0 : slack(0) / size(1);
    default:
      return 0;
  }
}

}  // namespace mcsim
