// The jumps of an sde come at their own times. Each process has a standard exponential, which its rate uses up.
#pragma once

#include "models/lower/sde/system.hpp"

namespace mcsim {

class JumpTimes {
 public:
  /// Adds the first draws to init.
  explicit JumpTimes(const SdeSystem& system);

  /// Emits each process's rate at this time.
  std::vector<Tensor> rates(const std::shared_ptr<const Clock>& clock) const;
  /// Reads the rates at the piece's start, and emits the time until the first jump if they stay as they are.
  ir::Value wait();
  /// This goes at the piece's end, where that jump happens if the Flag is 1.
  void pass(ir::Value jumps) const;

 private:
  struct Process {
    const Noise* noise;
    Place left, rates;
    int first = 0;  ///< The elements of all processes are numbered in one row, and this one's start here.
  };

  ir::Value draw_threshold(const Process& process) const;
  void forget_thresholds(const Process& process) const;

  const SdeSystem& system_;
  Lowering& lowering_;
  ir::Builder& builder_;
  std::vector<Process> processes_;
  ir::Variable next_;  ///< It numbers the element that jumps first.
};

}  // namespace mcsim
