// A list of times that a path works through: the times of a series, an event or a decision.
#pragma once

#include "models/lower/language/context.hpp"

namespace mcsim {

class Timeline;

/// A time past the end is left out, so that a run can be shortened without editing its events.
std::vector<double> times_up_to_end(const Expr& list, Lowering& lowering);

/// It holds the numbers of the keys `every` and `from`.
struct Period {
  Period(const Expr& every, const std::optional<Expr>& from, Lowering& lowering);
  /// The timeline must have an end.
  std::vector<double> times(const Timeline& timeline) const;

  double length = 0, first = 0;
  Position length_at, first_at;
};

class Schedule {
 public:
  /// The times may come in any order. Adds the reset of its cursor to init.
  Schedule(Lowering& lowering, const std::vector<double>& times, const Position& at);

  /// Emits a Flag that is 1 if the next time is at the clock's point.
  ir::Value is_due(const Clock& clock) const;
  /// Emits a Flag that is 1 if no time is left.
  ir::Value is_over() const;
  /// Moves past the next time, and gives its place in the list as that was written.
  ir::Value take() const;

 private:
  ir::Builder& builder_;
  int size_;
  ir::ArrayId points_{};
  std::optional<ir::ArrayId> places_;  // There are none if the times were written in order.
  ir::Variable cursor_;
};

}  // namespace mcsim
