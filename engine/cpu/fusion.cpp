#include "engine/cpu/fusion.hpp"

#include <algorithm>
#include <optional>
#include <unordered_map>
#include <utility>

namespace mcsim::cpu {
namespace {

using ir::Op;

/// Wholes are doubles here.
Op on_reals(Op op) {
  if (op == Op::WholeAdd) return Op::Add;
  if (op == Op::WholeSubtract) return Op::Subtract;
  return op == Op::WholeMultiply ? Op::Multiply : op;
}

bool is_arithmetic(Op op) { return op == Op::Add || op == Op::Subtract || op == Op::Multiply; }

bool can_fuse(Op term, Op op) {
  if ((term == Op::Abs && op == Op::Less) || (term == Op::Multiply && op == Op::Select)) return true;
  if (term == Op::Abs || term == Op::Select) return on_reals(op) == Op::Add;
  return is_arithmetic(on_reals(term)) && (is_arithmetic(on_reals(op)) || op == Op::Fma);
}

Outer outer_of(Op op, int place) {
  if (op == Op::Less) return Outer::Below;
  if (op == Op::Select) return Outer::Choice;
  if (op == Op::Subtract) return place == 0 ? Outer::Minuend : Outer::Subtrahend;
  if (op == Op::Fma) return place == 2 ? Outer::Addend : Outer::Factor;
  return op == Op::Add ? Outer::Sum : Outer::Product;
}

/// Halves the kernels, for two inputs that commute.
void put_vector_first(Register* x) {
  if (x[0].bank != Bank::Vectors) std::swap(x[0], x[1]);
}

void take_inputs(Instruction& term, Outer outer, std::span<const Register> x, int place) {
  term.opcode = Opcode::Fused;
  term.outer = outer;
  for (int k = 0; k < std::ssize(x); ++k) {
    if (k != place) term.x[term.arity++] = x[k];
  }
}

/// A choice among three scalars, which may then take a sum too.
bool fuse_choice(Instruction& term, Op op, std::span<const Register> x, int place) {
  if (term.opcode == Opcode::Fused && term.outer == Outer::Choice && term.op == Op::Select && on_reals(op) == Op::Add) {
    take_inputs(term, Outer::ChoiceAndSum, x, place);
    return true;
  }
  if (term.opcode != Opcode::Compute || term.op != Op::Select || op != Op::Select || place != 2) return false;
  if (term.x[1].bank != Bank::Scalars || term.x[2].bank != Bank::Scalars || x[1].bank != Bank::Scalars) return false;
  take_inputs(term, Outer::Choice, x, place);
  return true;
}

}  // namespace

bool fuse(Instruction& term, Op op, std::span<const Register> x, int place) {
  if (fuse_choice(term, op, x, place)) return true;
  if (term.opcode != Opcode::Compute || !can_fuse(term.op, op)) return false;
  const Outer outer = outer_of(on_reals(op), place);
  if (outer == Outer::Below && place != 0) return false;
  if (outer == Outer::Choice && (place != 2 || x[1].bank != Bank::Scalars)) return false;
  if (outer == Outer::Addend && x[0].bank != Bank::Vectors && x[1].bank != Bank::Vectors) return false;
  term.op = on_reals(term.op);
  take_inputs(term, outer, x, place);
  if (term.op == Op::Add || term.op == Op::Multiply) put_vector_first(term.x);
  if (outer == Outer::Addend) put_vector_first(term.x + 2);
  return true;
}

std::vector<int> count_reads(const ir::Program& program) {
  std::vector<int> reads(program.temps.size());
  ir::for_each_path_statement(program, [&](const ir::Statement& s) {
    for (const ir::Operand& operand : s.operands) {
      if (!operand.is_literal()) ++reads[operand.temp];
    }
  });
  return reads;
}

std::vector<const ir::Statement*> FusingOrder::of(const ir::Block& block) const {
  using Kind = ir::Statement::Kind;
  // A term that moved past a Set might need a copy of the variable that it reads.
  std::size_t barrier = 0;
  std::unordered_map<int, std::size_t> terms;  // the places in `order` of the temporaries that may move
  std::vector<const ir::Statement*> order;
  order.reserve(block.size());
  for (const ir::Statement& s : block) {
    if (s.kind == Kind::Set || s.kind == Kind::If || s.kind == Kind::Loop) barrier = order.size();
    std::optional<std::size_t> latest;
    for (const ir::Operand& operand : s.operands) {
      const auto term = s.kind == Kind::Compute ? terms.find(operand.temp) : terms.end();
      if (term == terms.end() || term->second < barrier || !can_fuse(order[term->second]->op, s.op)) continue;
      latest = std::max(latest.value_or(0), term->second);
    }
    if (latest) {
      order.push_back(std::exchange(order[*latest], nullptr));
    } else if (s.kind == Kind::Compute && reads_[s.result] == 1) {
      terms.emplace(s.result, order.size());
    }
    order.push_back(&s);
  }
  std::erase(order, nullptr);
  return order;
}

}  // namespace mcsim::cpu
