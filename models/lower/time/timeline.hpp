// A Timeline says how time passes along a path: over a grid, or from one reaction to the next.
#pragma once

#include "models/lower/language/context.hpp"
#include "models/syntax/model.hpp"

namespace mcsim {

/// If a used file names the time and another has moved the end, the error points to that end.
[[noreturn]] void refuse_time_outside(const Model& model, double time, const Position& at, double start, double end);

class Timeline {
 public:
  virtual ~Timeline() = default;

  virtual double start() const = 0;
  virtual std::optional<double> end() const = 0;
  /// Two times that are this close count as the same time.
  virtual double resolution() const = 0;
  /// Returns the number of steps of a path that nothing stops, or infinity if that is not known.
  virtual double most_steps() const = 0;

  /// Makes a step end at this time, and gives the Clock::position there. Throws InputError if it is outside the path.
  virtual double mark(double time, const Position& at) = 0;
  /// Returns false if some marks will have their positions only in a second lowering.
  virtual bool has_all_marks() const { return true; }

  /// Returns the clock between steps, once `steps_taken` of them are done.
  virtual std::shared_ptr<const Clock> clock_at(const std::function<ir::Value()>& steps_taken) const = 0;

  /// Makes steps end where a path function's argument compares t with a constant, if they can.
  virtual void watch_comparisons(const Expr& /*expr*/, const Context& /*context*/) {}

  // The members below serve events.

  /// Says that the state may change at this time, so that a path with no end waits for it.
  virtual void expect_event(double /*time*/) {}
  /// Makes steps end where this condition of the time turns true, if they can. Throws InputError.
  virtual void watch_condition(const Expr& /*condition*/) {}
  /// Makes steps end at the time that `deadline` emits, which may be infinite, and which events may change. A grid
  /// does this through Lowering::time_readers instead.
  virtual void wait_for(const std::function<ir::Value()>& /*deadline*/) {}
  /// Serves an event that repeats on a path with no end. It makes steps end at the event's times, and returns a
  /// function that emits the next one. `turns` counts the firings so far. Throws InputError.
  virtual std::function<ir::Value()> repeat(double first, double period, ir::Variable turns, const Event& event) = 0;
};

}  // namespace mcsim
