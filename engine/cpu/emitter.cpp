#include "engine/cpu/emitter.hpp"

#include <algorithm>
#include <utility>

namespace mcsim::cpu {
namespace {

/// A block has fewer lanes where its rows and registers would take more doubles than this.
constexpr std::size_t kBlockDoubles = 4 << 20;

int cost_of(const Instruction& i) {
  if (i.opcode == Opcode::Draw) return ir::takes_one_word(i.law) ? 20 : 50;
  if (i.opcode == Opcode::Compute && i.out.bank == Bank::Vectors && i.op >= ir::Op::Exp) return 10;
  return i.opcode == Opcode::Repeat ? 50 : 1;
}

}  // namespace

Instruction& Emitter::emit(Opcode opcode, Register out, std::span<const Register> x, int target) {
  Instruction i{.opcode = opcode, .arity = static_cast<std::uint8_t>(x.size()), .target = target, .out = out};
  std::ranges::copy(x, i.x);
  return code_.instructions.emplace_back(i);
}

Register Emitter::emit_scratch(ir::Op op, Bank bank, std::initializer_list<Register> x) {
  const Register out = registers.take(bank, line);
  emit(Opcode::Compute, out, x).op = op;
  return out;
}

Routine Emitter::end_routine() {
  emit(Opcode::Return, {});
  Routine routine{.entry = std::exchange(routine_entry_, here())};
  for (int i = routine.entry; i < here(); ++i) routine.cost += cost_of(code_.instructions[i]);
  return routine;
}

/// The rows follow the vectors, whose number is not yet known. So until link(), the index is the row's complement.
Register Emitter::row(int index) {
  has_row_registers_ = true;
  return {Bank::Vectors, ~index};
}

void Emitter::link() {
  const int least_lanes = has_row_registers_ ? kWidestStrip : 8;
  // Paths that draw nothing are all the same, so a run has few, and idle lanes would only spread them over more memory.
  code_.lanes = code_.job.program.sites.empty() && !code_.path_index ? least_lanes : kMaxLanes;
  // Reads at scattered places cannot be fetched ahead, so arrays that get many must stay in the second-level cache.
  constexpr std::size_t kCachedDoubles = 1 << 17;
  constexpr int kManyScatteredReads = 8;
  const auto is_scattered = [](const Instruction& i) {
    return i.opcode == Opcode::LoadRow && i.x[0].bank == Bank::Vectors;
  };
  if (std::ranges::count_if(code_.instructions, is_scattered) >= kManyScatteredReads) {
    const std::size_t array_rows = code_.rows - code_.job.program.columns;
    while (code_.lanes > kWidestStrip && array_rows * code_.lanes > kCachedDoubles) code_.lanes /= 2;
  }
  while (code_.lanes > least_lanes && (code_.rows + registers.vectors()) * code_.lanes > kBlockDoubles)
    code_.lanes /= 2;
  const int stride = std::max(code_.lanes, kWidestStrip);
  const auto place = [&](Register& r) {
    if (r.bank == Bank::Vectors) r.index = stride * (r.index >= 0 ? r.index : registers.vectors() + ~r.index);
  };
  for (Instruction& i : code_.instructions) {
    place(i.out);
    for (Register& r : i.x) place(r);
    code_.kernels.bind(i);
  }
  place(code_.step_index);
  if (code_.path_index) place(*code_.path_index);
  if (code_.path_steps) place(*code_.path_steps);
  code_.vectors = static_cast<std::size_t>(registers.vectors()) * stride;
  code_.masks = registers.masks();
  code_.scalars = registers.scalars();
}

}  // namespace mcsim::cpu
