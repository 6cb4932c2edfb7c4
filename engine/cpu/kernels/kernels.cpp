// Compiled once per instruction set, which MCSIM_ISA names. Nothing here may use an inline function or a template from
// outside that namespace and rng's: the linker could hand this copy of it to a processor that cannot run it.
#include "engine/cpu/kernels/fold.hpp"
#include "engine/cpu/kernels/fused.hpp"
#include "engine/cpu/kernels/memory.hpp"
#include "engine/cpu/kernels/refill.hpp"
#include "engine/cpu/kernels/samplers.hpp"

namespace mcsim::cpu {
namespace MCSIM_ISA {
namespace {

Kernel kernel_of(const Instruction& i) {
  const bool scalar = i.x[0].bank == Bank::Scalars;
  // clang-format off
  switch (i.opcode) {
    case Opcode::Compute: return compute_kernel(i);
    case Opcode::Fused: return fused_kernel(i);
    case Opcode::Copy: case Opcode::Merge: return copy_kernel(i);
    case Opcode::Load: return scalar ? load_scalar : load_lanes;
    case Opcode::Search: return scalar ? search_scalar : search_lanes;
    case Opcode::LoadRow: return load_row;
    case Opcode::SetRow: return scalar ? for_banks<SetRow, 1>(i.x + 1) : set_rows;
    case Opcode::Draw: return draw_kernel(i);
    case Opcode::Tally: return for_banks<Tally, 2>(i.x);
    case Opcode::Branch: return branch;
    case Opcode::Else: return otherwise;
    case Opcode::Leave: return leave;
    case Opcode::Join: return join;
    case Opcode::Enter: return enter;
    case Opcode::Turn: return turn;
    case Opcode::Repeat: return repeat;
    case Opcode::Count: return count_steps;
    case Opcode::Return: return stop;
  }
  // clang-format on
  return nullptr;
}

void bind(Instruction& i) {
  i.kernel = kernel_of(i);
  i.function = scalar_function(i.op);
}

double multiply_adds(int turns) {
  constexpr int kChains = 12;  // enough to hide the latency
  Pack chains[kChains];
  for (int k = 0; k < kChains; ++k) chains[k] = rng::splat<Pack>(k + turns);
  const Pack half = rng::splat<Pack>(0.5);
  for (int turn = 0; turn < turns; ++turn) {
    MCSIM_UNROLL
    for (Pack& chain : chains) chain = rng::fma(chain, half, half);
  }
  Pack total = {};
  MCSIM_UNROLL
  for (const Pack& chain : chains) total += chain;
  double ones = 0;  // each chain tends to 1, so its lanes count themselves
  for (int k = 0; k < kPackWidth; ++k) ones += total[k];
  return ones * turns;
}

}  // namespace
}  // namespace MCSIM_ISA

const Kernels MCSIM_KERNELS = {MCSIM_ISA::bind,       MCSIM_ISA::execute,      MCSIM_ISA::fold,
                               MCSIM_ISA::fold_pairs, MCSIM_ISA::number_lanes, MCSIM_ISA::compress,
                               MCSIM_ISA::sum_steps,  MCSIM_ISA::multiply_adds};

}  // namespace mcsim::cpu
