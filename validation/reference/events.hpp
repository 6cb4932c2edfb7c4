// The events of one path.
#pragma once

#include <cstddef>
#include <vector>

#include "validation/reference/interpreter.hpp"

namespace mcsim::reference {

/// Where a path stands, between two of its moves.
struct Instant {
  double t = 0;
  double slack = 0;     ///< Times that are this close to it count as the same.
  bool is_date = true;  ///< The start counts as one.
};

class EventRunner {
 public:
  EventRunner(const Script& script, Interpreter& interpreter, const Instant& start);

  /// Runs the events that are due, and those that they set off.
  void fire(const Instant& now);

 private:
  bool is_met(const Trigger& event, const Instant& now);
  bool is_met_just_after(const Trigger& event, const Instant& now);
  void run(std::size_t index);

  const Script& script_;
  Interpreter& in_;
  double done_until_;
  std::vector<bool> was_true_;  ///< There is one for each event's condition.
};

}  // namespace mcsim::reference
