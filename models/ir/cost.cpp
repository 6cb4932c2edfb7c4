#include "models/ir/cost.hpp"

#include <algorithm>
#include <initializer_list>

namespace mcsim::ir {
namespace {

using Kind = Statement::Kind;

constexpr int kMaxWork = 1 << 24;
constexpr double kAssumedTurns = 16;

bool is_among(Op op, std::initializer_list<Op> ops) { return std::ranges::count(ops, op) > 0; }

int size_of(Op op) {
  using enum Op;
  if (is_among(op, {Abs, Min, Max, Pos, Sign, Floor, Ceil, Round, Fma, WholePart})) return 3;
  if (op == DivideBy || op == CosTurns) return 12;
  if (op == Divide || op == Sqrt) return kLongSize;
  return op < Abs ? 2 : is_law_function(op) ? 300 : 50;
}

}  // namespace

bool is_law_function(Op op) {
  using enum Op;
  return is_among(op, {MCSIM_LAW_FUNCTIONS(MCSIM_ENUMERATOR)});
}

int size_of(const Statement& statement) {
  switch (statement.kind) {
    case Kind::Compute:
      return size_of(statement.op);
    case Kind::Draw:
      return takes_one_word(statement.law) ? 60 : 400;
    case Kind::Search:
    case Kind::Tally:
      return 40;
    case Kind::Get:
    case Kind::Set:
      return 0;
    default:
      return 2;
  }
}

/// A loop that runs until a condition holds has a huge count, which says nothing.
double likely_turns(const Statement& loop) {
  const Operand count = loop.operands[0];
  return count.is_literal() && count.number <= 1e4 ? count.number : kAssumedTurns;
}

int work_of(const Block& block) {
  double work = 0;
  for (const Statement& statement : block) {
    const double turns = statement.kind == Kind::Loop ? likely_turns(statement) : 1;
    work += turns * (size_of(statement) + work_of(statement.body)) + work_of(statement.otherwise);
  }
  return static_cast<int>(std::min<double>(work, kMaxWork));
}

int code_size_of(const Block& block) {
  int size = 0;
  for_each_statement(block, [&](const Statement& statement) { size += size_of(statement); });
  return size;
}

}  // namespace mcsim::ir
