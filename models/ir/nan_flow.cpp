#include "models/ir/nan_flow.hpp"

#include <algorithm>

namespace mcsim::ir {
namespace {

constexpr int kDeepestSearch = 8;

}  // namespace

bool passes_nan_on(Op op) {
  constexpr Op kOps[] = {Op::Add, Op::Subtract, Op::Multiply, Op::Divide, Op::Negate, Op::Fma,
                         Op::Abs, Op::Sqrt,     Op::Min,      Op::Max,    Op::Pos,    Op::Exp,
                         Op::Log, Op::Sin,      Op::Cos,      Op::Floor,  Op::Ceil,   Op::Round};
  return std::ranges::find(kOps, op) != std::end(kOps);
}

NanFlow::NanFlow(const Program& program) : computations_(program.temps.size()) {
  const auto note = [&](const Statement& s) {
    if (s.kind == Statement::Kind::Compute) computations_[s.result] = &s;
  };
  for_each_statement(program.setup, note);
  for_each_path_statement(program, note);
}

const Statement* NanFlow::computation(Operand operand) const {
  return operand.is_literal() ? nullptr : computations_[operand.temp];
}

bool NanFlow::is_nan_check(const Statement& statement) const {
  const Statement* test = statement.kind == Statement::Kind::Fail ? computation(statement.operands[0]) : nullptr;
  return test != nullptr && test->op == Op::Unordered;
}

void NanFlow::visit_sources(Operand value, const Visit& visit, int depth) const {
  if (value.is_literal() || !visit(value.temp)) return;
  const Statement* s = computation(value);
  if (s == nullptr || !passes_nan_on(s->op) || depth >= kDeepestSearch) return;
  for (const Operand x : s->operands) visit_sources(x, visit, depth + 1);
}

void NanFlow::visit_numbers(Operand flag, bool truth, const Visit& visit, int depth) const {
  const Statement* s = computation(flag);
  if (s == nullptr || depth >= kDeepestSearch) return;
  const bool ordered = truth ? s->op == Op::Less || s->op == Op::LessEqual || s->op == Op::Equal
                             : s->op == Op::NotEqual || s->op == Op::Unordered;
  for (const Operand x : s->operands) {
    if (ordered) visit_sources(x, visit);
    if (s->op == Op::Not) visit_numbers(x, !truth, visit, depth + 1);
    if (s->op == (truth ? Op::And : Op::Or)) visit_numbers(x, truth, visit, depth + 1);
  }
}

}  // namespace mcsim::ir
