#include <utility>

#include "models/ir/passes.hpp"
#include "rng/math/divide.hpp"

namespace mcsim::ir {
namespace {

void use_reciprocals_in(Program& program, Block& block) {
  Block rewritten;
  rewritten.reserve(block.size());
  for (Statement& s : block) {
    use_reciprocals_in(program, s.body);
    use_reciprocals_in(program, s.otherwise);
    if (s.kind == Statement::Kind::Compute && s.op == Op::Divide && is_uniform(program, s.operands[1])) {
      s.op = Op::DivideBy;
      s.operands.push_back(append_inverse(program, rewritten, s.operands[1]));
    }
    rewritten.push_back(std::move(s));
  }
  block = std::move(rewritten);
}

}  // namespace

Operand append_inverse(Program& program, Block& block, Operand divisor) {
  const auto compute = [&](Op op, std::vector<Operand> operands, Type type) {
    return append(program, block, {.op = op, .operands = std::move(operands)}, type);
  };
  const Operand size = compute(Op::Abs, {divisor}, Type::Real);
  const Operand not_tiny = compute(Op::Less, {{.number = 1 / rng::kLargestInverted}, size}, Type::Flag);
  const Operand not_huge = compute(Op::Less, {size, {.number = rng::kLargestInverted}}, Type::Flag);
  const Operand modest = compute(Op::And, {not_tiny, not_huge}, Type::Flag);
  const Operand inverse = compute(Op::Divide, {{.number = 1}, divisor}, Type::Real);
  return compute(Op::Select, {modest, inverse, {.number = rng::not_a_number()}}, Type::Real);
}

void use_reciprocals(Program& program) {
  for (Block* block : {&program.init, &program.step, &program.finish}) use_reciprocals_in(program, *block);
}

}  // namespace mcsim::ir
