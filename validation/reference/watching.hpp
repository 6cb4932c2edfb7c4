// Keeps the memories of the path functions up to date as a path goes on.
#pragma once

#include <cstddef>
#include <functional>

#include "validation/reference/events.hpp"
#include "validation/reference/interpreter.hpp"

namespace mcsim::reference {

class Watcher {
 public:
  /// Puts the interpreter at a time.
  using Stand = std::function<void(double)>;

  Watcher(const Script& script, Interpreter& interpreter) : script_(script), in_(interpreter) {}

  /// Looks at the path once an instant's events are over.
  void look(const Instant& now);
  /// Shows those that watch at all times a state that the path is about to leave.
  void glance(double t);

  /// These add a piece of a grid's step to the integrals: a trapezoid under an sde, and else a left sum.
  void begin_piece();
  void end_piece(double length);

  /// Follows a network from one firing to the next. It changes the interpreter's t.
  void hold(double from, double to);
  /// Follows one of the solver's steps, and tests each condition so many times in it.
  void follow(double from, double to, int looks, const Stand& stand);

 private:
  template <class Work>
  void for_each(const Work& work);
  bool is_integral(const Watch& watch) const;
  void see(const Watch& watch, Memory& memory, double t);
  void see_stretch(const Watch& watch, Memory& memory, double left, double right, double hair);
  void see_peaks(const Watch& watch, Memory& memory, double left, double right, double hair, const Stand& stand);
  void see_first_times(const Watch& watch, Memory& memory, double left, double right, const Stand& stand);
  void sweep(const Watch& watch, Memory& memory, double from, double to, const Stand& stand);
  void follow_one(std::size_t index, double from, double to, const Stand& stand);

  const Script& script_;
  Interpreter& in_;
  int looks_ = 1;  ///< This is of the step that is being followed.
};

}  // namespace mcsim::reference
