// How time passes along a path: over a grid, or from one reaction to the next.
#pragma once

#include "models/lower/language/context.hpp"
#include "models/syntax/model.hpp"

namespace mcsim {

class Timeline {
 public:
  virtual ~Timeline() = default;

  virtual double start() const = 0;
  virtual std::optional<double> end() const = 0;
  /// Times this close together are one.
  virtual double resolution() const = 0;
  /// The steps of a path that nothing stops; infinite if that is not known.
  virtual double most_steps() const = 0;

  /// Makes a step end at this time, and gives the Clock::position there. Throws InputError if it is outside the path.
  virtual double mark(double time, const Position& at) = 0;
  /// False if some marks will have their positions only in a second lowering.
  virtual bool has_all_marks() const { return true; }

  /// Between steps, once `steps_taken` of them are done.
  virtual std::shared_ptr<const Clock> clock_at(const std::function<ir::Value()>& steps_taken) const = 0;

  /// For a path function's argument: makes steps end where it compares t with a constant, if they can.
  virtual void watch_comparisons(const Expr& /*expr*/, const Context& /*context*/) {}

  // For events.

  /// Says that the state may change at this time, so that a path with no end waits for it.
  virtual void expect_event(double /*time*/) {}
  /// Makes steps end where this condition of the time turns true, if they can. Throws InputError.
  virtual void watch_condition(const Expr& /*condition*/) {}
  /// For an event that repeats on a path with no end: makes steps end at its times, and gives a way to emit the next,
  /// `turns` being the firings so far. Throws InputError.
  virtual std::function<ir::Value()> repeat(double first, double period, ir::Variable turns, const Event& event) = 0;
};

}  // namespace mcsim
