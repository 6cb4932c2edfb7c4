// Saves passes over the lanes, by leaving an operation to the instruction that makes one of its operands: its term.
#pragma once

#include <span>
#include <vector>

#include "engine/cpu/machine.hpp"
#include "models/ir/program.hpp"

namespace mcsim::cpu {

/// Extends `term` by `op` of x, of which x[place] is its result. False if no kernel does both.
bool fuse(Instruction& term, ir::Op op, std::span<const Register> x, int place);

/// By temporary.
std::vector<int> count_reads(const ir::Program& program);

/// Puts terms right before the statements that can be fused with them.
class FusingOrder {
 public:
  explicit FusingOrder(const ir::Program& program) : reads_(count_reads(program)) {}
  std::vector<const ir::Statement*> of(const ir::Block& block) const;

 private:
  std::vector<int> reads_;
};

}  // namespace mcsim::cpu
