// Appends instructions to a job's code, line by line of the program, and links them.
#pragma once

#include <initializer_list>
#include <span>

#include "engine/cpu/compile.hpp"
#include "engine/cpu/registers.hpp"

namespace mcsim::cpu {

inline bool same(Register a, Register b) { return a.bank == b.bank && a.index == b.index; }

class Emitter {
 public:
  explicit Emitter(Code& code) : code_(code) {}

  int here() const { return static_cast<int>(code_.instructions.size()); }

  Instruction& emit(Opcode opcode, Register out, std::span<const Register> x, int target = 0);
  Instruction& emit(Opcode opcode, Register out, std::initializer_list<Register> x = {}, int target = 0) {
    return emit(opcode, out, std::span(x.begin(), x.size()), target);
  }
  /// Computes into a register that only this line may read.
  Register emit_scratch(ir::Op op, Bank bank, std::initializer_list<Register> x);
  /// Gives a row as a register that is only read.
  Register row(int index);

  /// Makes a routine of all that came since the last one.
  Routine end_routine();
  /// Chooses the block's width, now that the registers are counted, and the kernels.
  void link();

  Registers registers;
  int line = 0;

 private:
  Code& code_;
  bool has_row_registers_ = false;
  int routine_entry_ = 0;
};

}  // namespace mcsim::cpu
