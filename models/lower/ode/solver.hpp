// The adaptive solver for equations with no noise. Each of its steps is a piece of the grid's step, so dates, events,
// series and path functions work as they do under any other scheme.
#pragma once

#include "models/lower/instant.hpp"
#include "models/lower/ode/error_control.hpp"

namespace mcsim {

class OdeSolver {
 public:
  /// It goes after Globals::start_path(), and before the events and the outputs.
  explicit OdeSolver(Lowering& lowering);

  /// Emits one step of the grid.
  void emit_step(Instant& instant);

 private:
  /// A trial goes from `start` to `end`. The rates are smooth in t up to `limit`, which is the step's end or a switch.
  struct Trial {
    ir::Value start, end, limit;
    ir::Value is_least;  ///< It is so short that a shorter one would not move the time.
  };

  ir::Value emit_limit(ir::Value earliest, ir::Value step_end, const Linearisation& at_start) const;
  Trial choose_trial(ir::Value start, ir::Value limit, const Linearisation& at_start) const;
  StepOutcome emit_trial(const Trial& trial, ir::Value earliest, const Linearisation& at_start) const;
  ir::Value judge(const Trial& trial, const Linearisation& at_start, const StepOutcome& outcome) const;
  void check_progress(ir::Value turn, ir::Value step_end, const Linearisation& at_start) const;
  ir::Value accept(const Trial& trial, ir::Value step_end, const StepOutcome& outcome) const;
  void notice_changes() const;

  Lowering& lowering_;
  ir::Builder& builder_;
  const RateEquations equations_;
  const Cells y_;
  const ErrorControl control_;
  const Interpolant interpolant_;
  std::vector<const Expr*> conditions_;
  bool interpolates_ = false;
  ir::Variable next_length_;
  ir::Variable earliest_;      ///< No rate is read before this time, which is just after the last switch.
  ir::Variable is_fresh_;      ///< The state or the rates may just have jumped.
  ir::Variable was_rejected_;  ///< The last trial failed the test of its error.
  ir::Variable stuck_trials_;  ///< So many trials in a row have failed it at the least length.
  ir::Variable round_start_, rejections_, hopeless_rounds_;
};

}  // namespace mcsim
