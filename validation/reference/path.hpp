// One path of a model, from its inputs to its outputs.
#pragma once

#include <cstdint>
#include <vector>

#include "validation/reference/interpreter.hpp"

namespace mcsim::reference {

/// For each output, the first column of each of its elements. A series takes one column for each time from there on.
struct ColumnMap {
  std::vector<std::vector<int>> first;
  int count = 0;
};

class PathRunner {
 public:
  PathRunner(const Script& script, const ColumnMap& map) : script_(script), map_(map), in_(script) {}

  /// Holds the generator and the limits, and after a path its tallies.
  Interpreter& interpreter() { return in_; }

  /// Gives the columns, a NaN standing for "not counted". Throws PathFailure and Interrupted.
  const Vector& run();
  std::uint64_t steps() const { return steps_; }

 private:
  void run_grid();
  void run_network();
  void advance();
  void hold_until(double to);
  double slack() const;
  void arrive();
  void fire_events();
  void check_state();
  void follow(const Watch& watch, Memory& memory, const Value* before_events);
  void read_outputs(double until);

  const Script& script_;
  const ColumnMap& map_;
  Interpreter in_;
  Grid::Point point_;
  std::uint64_t steps_ = 0;
  double events_done_until_ = 0;
  std::vector<bool> was_true_;        ///< of each event's condition
  std::vector<Value> before_events_;  ///< of each integrand, where an event may change it
  std::size_t readings_done_ = 0;
  Vector columns_;
};

}  // namespace mcsim::reference
