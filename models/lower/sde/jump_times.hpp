// The jumps of an sde, and the firings of reactions beside it, come at their own times. Each process has a standard
// exponential, which its rate uses up.
#pragma once

#include "models/lower/sde/reaction_jumps.hpp"
#include "models/lower/sde/system.hpp"

namespace mcsim {

class JumpTimes {
 public:
  /// Adds the first draws to init. `reactions` may be null.
  JumpTimes(const SdeSystem& system, const ReactionJumps* reactions);

  /// Emits each process's rate at this time.
  std::vector<Tensor> rates(const std::shared_ptr<const Clock>& clock) const;
  bool has_flowing_rates() const;
  /// Reads the rates at the piece's start, and emits the time until the first jump if they stay as they are. It may
  /// shorten the piece.
  ir::Value wait();
  /// This goes at the piece's end, where that jump happens if the Flag is 1.
  void pass(ir::Value jumps) const;
  /// This follows once the time has moved on, since a reaction's delay counts from there.
  void fire_reactions(ir::Value jumps) const;

 private:
  /// It is a noise, or else a reaction.
  struct Process {
    const Named* owner;
    const Expr* rate;
    Place left, rates;
    int first = 0;  ///< The elements of all processes are numbered in one row, and this one's start here.
    bool is_reaction = false;
    Place draws;  ///< Each member of a reaction has drawn this many thresholds.

    std::string site() const { return (is_reaction ? "jumps.reactions." : "jumps.") + owner->name; }
    int size() const { return left.shape().size(); }
  };

  Process& add_process(const Named& owner, const Expr& rate, Shape shape);
  ir::Value draw_threshold(const Process& process, ir::Value element) const;
  void forget_thresholds(const Process& process) const;
  void trace(const Process& process, const Tensor& counts) const;

  const SdeSystem& system_;
  const ReactionJumps* reactions_;
  Lowering& lowering_;
  ir::Builder& builder_;
  std::vector<Process> processes_;  ///< The noises come first, in the system's order.
  ir::Variable next_;               ///< It numbers the element that jumps first.
};

}  // namespace mcsim
