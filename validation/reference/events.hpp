// The events of one path.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <functional>
#include <optional>
#include <vector>

#include "validation/reference/interpreter.hpp"
#include "validation/reference/population.hpp"

namespace mcsim::reference {

/// Where a path stands, between two of its moves.
struct Instant {
  double t = 0;
  double slack = 0;     ///< Times that are this close to it count as the same.
  bool is_date = true;  ///< The start counts as one.

  /// A time that has been added up from delays may be off by more than the slack.
  double horizon() const { return t + std::max(slack, 1e-12 * std::abs(t)); }
  bool has_come(double due) const { return due <= horizon(); }
};

/// Says how often a condition is tested in this share of a path, so that one that holds briefly is seen.
inline int looks_for(double share) { return static_cast<int>(std::max(4.0, std::ceil(1024 * share))); }

class EventRunner {
 public:
  EventRunner(const Script& script, Interpreter& interpreter, Population& population, const Instant& start);

  /// Runs the events that are due, and those that they set off.
  void fire(const Instant& now);
  /// Runs statements that may set the species.
  void run_statements(const Node& body);
  /// Gives the time of the next firing that has been set off, or infinity.
  double next_due() const;
  /// Gives the first time after `from` at which a condition that watches all the time is no longer as it was, or else
  /// `to`. It looks so many times, and bisects before the first look that shows a change. `stand` puts the state at a
  /// time.
  double first_turn(double from, double to, int looks, const std::function<Instant(double)>& stand);
  /// Tells whether a strict condition turns as soon as time passes, as `t > c` does at c.
  bool turns_just_after(const Instant& now);

 private:
  /// A firing that has been set off.
  struct Pending {
    std::size_t event = 0;
    double time = 0;
    int round = 0;  ///< It became due after so many firings at its instant.
    std::vector<Value> kept;
  };

  bool is_met(const Trigger& event, const Instant& now);
  bool has_turned(const Instant& now);
  bool is_met_just_after(const Trigger& event, const Instant& now);
  std::vector<std::size_t> test(const Instant& now, std::optional<double> since);
  void fire_in_rounds(const Instant& now, double since);
  void fire_singly(const Instant& now, double since);
  void set_off(std::size_t index, const Instant& now, int round);
  std::optional<std::size_t> choose(const Instant& now);
  void run(std::size_t index);

  const Script& script_;
  Interpreter& in_;
  Population& population_;
  double done_until_;
  std::vector<bool> was_true_;  ///< There is one for each event's condition.
  std::vector<Pending> pending_;
};

}  // namespace mcsim::reference
