// From the IR to instructions on registers.
#pragma once

#include <optional>
#include <vector>

#include "engine/cpu/machine.hpp"
#include "engine/worker.hpp"

namespace mcsim::cpu {

/// Instructions up to a Return.
struct Routine {
  int entry = 0;
  int cost = 0;  ///< roughly, in simple instructions
};

/// A job, ready to run. All its workers share it.
struct Code {
  Job job;
  const Kernels& kernels;
  std::vector<Instruction> instructions;
  Routine init, step, finish;
  Routine keep;  ///< where the program can stop: copies what finish reads, out of the way of later steps

  int lanes = 0;            ///< of a block, and the length of a row: a power of two from 8 to kMaxLanes
  std::size_t vectors = 0;  ///< doubles in that bank
  std::size_t rows = 0;
  int masks = 0;
  std::vector<double> scalars;  ///< as they start

  Register failed;                     ///< collects the lanes that fail
  Register ended;                      ///< where the program can stop: collects the lanes that are ready for finish
  Register step_index;                 ///< there a vector that the step routine counts up, and else a scalar
  std::optional<Register> path_index;  ///< a vector that the block fills, if the program reads it
  std::optional<Register> path_steps;  ///< a vector that holds each path's steps after finish, where they differ

  std::vector<Table> tables;
  std::vector<DrawSite> sites;
};

Code compile(const Job& job, const Kernels& kernels);

}  // namespace mcsim::cpu
