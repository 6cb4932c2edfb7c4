// Moves a path whose equations have no noise: its drifts and its rate equations, under the adaptive solver.
#pragma once

#include <vector>

#include "validation/reference/events.hpp"
#include "validation/reference/interpreter.hpp"
#include "validation/reference/radau.hpp"

namespace mcsim::reference {

class Flow {
 public:
  /// The path must be at its start.
  Flow(const Script& script, Interpreter& interpreter, EventRunner& events);

  /// Plans one step from the interpreter's state. Gives its end, which is where an event's condition turns, where
  /// something switches in t, or else `limit` at the latest.
  double plan(double from, double limit);
  /// Puts the interpreter at a time within that step. t stays a hair inside it, on the step's own side of a switch.
  void stand_at(double t);
  /// Says how often a condition is to be tested within a step.
  int looks_within(double from, double to) const;
  /// Tells whether events have held the path on a boundary, which it follows only to first order.
  bool has_slid() const { return has_slid_; }

 private:
  Vector derivative(double t, const Vector& x);
  void add_reactions(const Network& network, Vector& slope);
  void place(double t, const Vector& x);
  void disturb(Vector& x);
  std::size_t index_of(const Place& place) const { return offsets_[place.slot] + place.element; }

  const Script& script_;
  Interpreter& in_;
  EventRunner& events_;
  std::vector<int> slots_;            ///< The solver's vector holds all the elements of these.
  std::vector<std::size_t> offsets_;  ///< Each slot's elements start here.
  Radau radau_;
  Vector leanings_;  ///< With jitter, each state errs at each step by this share of what the tolerance allows.
  double span_, longest_step_;
  double from_ = 0, to_ = 0, hair_ = 0;
  double steps_ = 0, steps_disturbed_ = 0;
  int quick_turns_ = 0;  ///< So many conditions in a row have turned as soon as their steps began.
  bool has_just_turned_ = false, has_slid_ = false;
};

}  // namespace mcsim::reference
