#include "validation/reference/events.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "validation/reference/network.hpp"

namespace mcsim::reference {

EventRunner::EventRunner(const Script& script, Interpreter& interpreter, const Instant& start)
    : script_(script),
      in_(interpreter),
      done_until_(std::nextafter(start.t - start.slack, -kInfinity)),
      was_true_(script.events.size()) {}

/// With this, `t > c` fires at c, and `t == c` is ready to fire again after it.
bool EventRunner::is_met_just_after(const Trigger& event, const Instant& now) {
  in_.set_time(std::min(now.t + script_.grid.hair(), script_.grid.end()));
  const bool holds = is_true(in_.evaluate(*event.when).number());
  in_.set_time(now.t, now.slack);
  return holds;
}

bool EventRunner::is_met(const Trigger& event, const Instant& now) {
  const Value holds = script_.network ? in_.evaluate_undisturbed(*event.when) : in_.evaluate(*event.when);
  return is_true(holds.number()) || (event.follows_time && is_met_just_after(event, now));
}

/// An event that moves its own deadline may fire again, even if the new one is due already.
void EventRunner::run(std::size_t index) {
  const Trigger& event = script_.events[index];
  std::vector<Value> before;
  before.reserve(event.deadline_slots.size());
  for (const int slot : event.deadline_slots) before.push_back(in_.slots[slot]);
  in_.run(*event.body);
  for (std::size_t i = 0; const int slot : event.deadline_slots) {
    if (!std::ranges::equal(before[i++].elements(), in_.slots[slot].elements())) was_true_[index] = false;
  }
  if (script_.network) NetworkStepper(script_, in_).check_species();
}

void EventRunner::fire(const Instant& now) {
  const auto& events = script_.events;
  const int most_passes = 1000 + static_cast<int>(events.size());
  const double since = std::exchange(done_until_, now.t + now.slack);
  int firings = 0;
  for (int pass = 0, before = -1; firings > before; ++pass) {
    before = firings;
    std::vector<std::size_t> due;
    for (std::size_t i = 0; i < events.size() && !in_.stopped; ++i) {
      const Trigger& event = events[i];
      if (event.at_dates && !now.is_date) continue;
      const bool holds = event.when ? is_met(event, now) : pass == 0 && event.schedule.after(since) <= done_until_;
      if (holds && !was_true_[i]) due.push_back(i);
      was_true_[i] = holds && event.when;
    }
    for (const std::size_t index : due) {
      if (in_.stopped) return;
      if (pass >= most_passes) throw PathFailure("events keep firing at one instant");
      ++firings;
      run(index);
    }
  }
  for (std::size_t i = 0; i < events.size() && !in_.stopped; ++i) {
    if (events[i].follows_time && was_true_[i]) was_true_[i] = is_met_just_after(events[i], now);
  }
}

}  // namespace mcsim::reference
