// The time of a reaction network. A step ends at a firing, or at the next time that the model names: waiting times
// have no memory, so stopping there and drawing afresh is exact.
#pragma once

#include <set>

#include "models/ir/intervals.hpp"
#include "models/lower/language/names.hpp"
#include "models/lower/time/timeline.hpp"

namespace mcsim {

/// Emits a number as it is at the time of a clock.
using ValueInTime = std::function<ir::Value(const std::shared_ptr<const Clock>&)>;

class ReactionTime : public Timeline {
 public:
  /// Adds the reset of its variables to init.
  explicit ReactionTime(Lowering& lowering);

  double start() const override { return start_; }
  std::optional<double> end() const override { return end_; }
  double resolution() const override;
  double most_steps() const override { return __builtin_inf(); }
  double mark(double time, const Position& at) override;
  std::shared_ptr<const Clock> clock_at(const std::function<ir::Value()>& steps_taken) const override;
  void expect_event(double time) override;
  void watch_condition(const Expr& condition) override;
  void watch_comparisons(const Expr& expr, const Context& context) override;
  void wait_for(const std::function<ir::Value()>& deadline) override { deadlines_.push_back(deadline); }
  std::function<ir::Value()> repeat(double first, double period, ir::Variable turns, const Event& event) override;

  /// Returns the length of a step, if time.dt or time.steps gives one.
  std::optional<double> step() const { return step_; }
  /// Returns the clock inside a step, which takes its time from `t`.
  std::shared_ptr<const Clock> clock_in_step(const std::function<ir::Value()>& t) const;
  /// Emits bounds on `value` while t ranges from `from` to `to`.
  ir::Bounds bounds_over(ir::Value from, ir::Value to, const ValueInTime& value) const;

  // The members below may be used only once the events and outputs have named their times.

  void emit_start();
  ir::Value now() const;
  /// Emits the latest time at which this step may end, which is after now() and may be infinite.
  ir::Value limit() const;
  /// Emits a Flag that is 1 if no event is still to come.
  ir::Value nothing_to_wait_for() const;
  /// Ends the step at this time. The state must still be the one that held until then.
  /// `fires_or_reaches_limit` promises that a step with no firing ends at limit().
  void advance(ir::Value time, ir::Value fired, bool fires_or_reaches_limit = false);
  /// Runs the records if the step ended at a mark, and stops the path at its end.
  void emit_step_end(ir::Block records);

 private:
  /// A comparison such as t > c or t == c `flips_after` c, so a step ends just after c as well.
  void watch_threshold(const Expr& threshold, bool flips_after);
  ir::Value next_deadline() const;
  /// If the end is the only mark after the start, a step need not track which mark is next.
  bool has_one_mark() const { return marks_.size() == 2; }
  ir::Value next_mark() const;

  Lowering& lowering_;
  double start_ = 0;
  std::optional<double> end_, step_;
  std::set<double> marks_;
  double last_event_ = -__builtin_inf();
  /// These emit the times of the events that are not known before the run.
  std::vector<std::function<ir::Value()>> deadlines_;
  NameSet watched_lets_, compared_lets_;

  ir::Variable now_, step_start_, next_mark_, cursor_, idle_steps_;
  ir::ArrayId mark_table_{};
  std::optional<ir::Value> at_mark_;  ///< If advance() could tell, this says whether the step ends at a mark.
};

}  // namespace mcsim
