#include "validation/reference/events.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <tuple>
#include <utility>

namespace mcsim::reference {
namespace {

void check_rounds(const Script& script, int rounds) {
  const std::size_t most = (script.fires_singly ? 100'000 : 1000) + script.events.size();
  if (static_cast<std::size_t>(rounds) >= most) throw PathFailure("events keep firing at one instant");
}

}  // namespace

EventRunner::EventRunner(const Script& script, Interpreter& interpreter, Population& population, const Instant& start)
    : script_(script),
      in_(interpreter),
      population_(population),
      done_until_(std::nextafter(start.t - start.slack, -kInfinity)) {
  for (const Trigger& event : script.events) was_true_.push_back(event.when && event.skips_start);
}

/// With this, `t > c` fires at c, and `t == c` is ready to fire again after it.
bool EventRunner::is_met_just_after(const Trigger& event, const Instant& now) {
  in_.set_time(std::min(now.t + 4 * now.slack, script_.grid.end()));
  const bool holds = is_true(in_.evaluate(*event.when).number());
  in_.set_time(now.t, now.slack);
  return holds;
}

bool EventRunner::is_met(const Trigger& event, const Instant& now) {
  const Value holds =
      script_.steps_by_firings() || script_.solver ? in_.evaluate_undisturbed(*event.when) : in_.evaluate(*event.when);
  return is_true(holds.number()) || (event.follows_time && !event.is_strict && is_met_just_after(event, now));
}

/// An event that moves its own deadline may fire again, even if the new one is due already.
void EventRunner::run(std::size_t index) {
  const Trigger& event = script_.events[index];
  std::vector<Value> before;
  before.reserve(event.deadline_slots.size());
  for (const int slot : event.deadline_slots) before.push_back(in_.slots[slot]);
  run_statements(*event.body);
  for (std::size_t i = 0; const int slot : event.deadline_slots) {
    if (!std::ranges::equal(before[i++].elements(), in_.slots[slot].elements())) was_true_[index] = false;
  }
}

void EventRunner::run_statements(const Node& body) {
  in_.run(body);
  population_.settle();
  population_.complete_until(in_.slots[kTimeSlot].number());  // An individual may leave as soon as it comes.
}

bool EventRunner::has_turned(const Instant& now) {
  in_.set_time(now.t, now.slack);
  for (std::size_t i = 0; const Trigger& event : script_.events) {
    if (event.when && !event.at_dates && is_met(event, now) != was_true_[i]) return true;
    ++i;
  }
  return false;
}

double EventRunner::first_turn(double from, double to, int looks, const std::function<Instant(double)>& stand) {
  double before = from;
  for (int look = 1; look <= looks; ++look) {
    double after = std::lerp(from, to, static_cast<double>(look) / looks);
    if (!has_turned(stand(after))) {
      before = after;
      continue;
    }
    for (int halving = 0; halving < 64; ++halving) {
      const double middle = std::midpoint(before, after);
      if (middle == before || middle == after) break;
      (has_turned(stand(middle)) ? after : before) = middle;
    }
    return after;
  }
  return to;
}

bool EventRunner::turns_just_after(const Instant& now) {
  for (std::size_t i = 0; const Trigger& event : script_.events) {
    if (event.is_strict && event.follows_time && is_met_just_after(event, now) != was_true_[i]) return true;
    ++i;
  }
  return false;
}

double EventRunner::next_due() const {
  double next = kInfinity;
  for (const Pending& firing : pending_) next = std::min(next, firing.time);
  return next;
}

/// Gives the events whose conditions have turned true, and those that have had a time `since` the last instant.
std::vector<std::size_t> EventRunner::test(const Instant& now, std::optional<double> since) {
  std::vector<std::size_t> turned;
  for (std::size_t i = 0; i < script_.events.size() && !in_.stopped; ++i) {
    const Trigger& event = script_.events[i];
    if (event.at_dates && !now.is_date) continue;
    const bool holds = event.when ? is_met(event, now) : since && event.schedule.after(*since) <= done_until_;
    if (holds && !was_true_[i]) turned.push_back(i);
    was_true_[i] = holds && event.when;
    if (event.is_cancellable && !holds)
      std::erase_if(pending_, [&](const Pending& firing) { return firing.event == i; });
  }
  return turned;
}

void EventRunner::fire_in_rounds(const Instant& now, double since) {
  std::vector<std::size_t> due = test(now, since);
  for (int round = 0; !due.empty(); ++round) {
    check_rounds(script_, round);
    for (const std::size_t index : due) {
      if (!in_.stopped) run(index);
    }
    due = test(now, std::nullopt);
  }
}

void EventRunner::set_off(std::size_t index, const Instant& now, int round) {
  const Trigger& event = script_.events[index];
  Pending firing = {index, now.t};
  for (const Trigger::Kept& kept : event.kept) firing.kept.push_back(in_.slots[kept.slot] = in_.evaluate(*kept.value));
  if (event.delay) firing.time = in_.time_after(*event.delay);
  if (now.has_come(firing.time)) firing.round = round;
  pending_.push_back(std::move(firing));
  in_.check_pending(static_cast<double>(std::ranges::count(pending_, index, &Pending::event)));
}

/// Gives the place of the firing whose turn it is. Priorities come first, with ties between events broken at random.
/// The others go by when they became due, and then by the file.
std::optional<std::size_t> EventRunner::choose(const Instant& now) {
  const auto lateness = [&](std::size_t i) {
    const Pending& firing = pending_[i];
    const bool is_overdue = !Instant{firing.time, now.slack}.has_come(now.t);
    return std::tuple(is_overdue ? firing.time : now.t, firing.round, firing.event, i);
  };
  std::map<std::size_t, std::size_t> first_of_event;
  std::optional<std::size_t> earliest;
  for (std::size_t i = 0; i < pending_.size(); ++i) {
    if (!now.has_come(pending_[i].time)) continue;
    std::size_t& first = first_of_event.emplace(pending_[i].event, i).first->second;
    if (lateness(i) < lateness(first)) first = i;
    if (!earliest || lateness(i) < lateness(*earliest)) earliest = i;
  }
  in_.work += pending_.size() / 4;
  std::map<double, std::vector<std::size_t>> by_priority;
  for (const auto& [event, first] : first_of_event) {
    const Node* priority = script_.events[event].priority;
    if (!priority) continue;
    const double height = in_.evaluate_undisturbed(*priority).number();
    if (std::isnan(height)) throw PathFailure("a priority is not a number", priority->at);
    by_priority[height].push_back(first);
  }
  if (by_priority.empty()) return earliest;
  const std::vector<std::size_t>& tied = by_priority.rbegin()->second;
  const double share = tied.size() > 1 ? in_.guided(script_.tie_site, in_.random.uniform()) : 0;
  return tied[std::min(static_cast<std::size_t>(share * static_cast<double>(tied.size())), tied.size() - 1)];
}

void EventRunner::fire_singly(const Instant& now, double since) {
  for (int round = 0; !in_.stopped; ++round) {
    for (const std::size_t index : test(now, round == 0 ? std::optional(since) : std::nullopt))
      set_off(index, now, round);
    const std::optional<std::size_t> chosen = choose(now);
    if (!chosen) return;
    check_rounds(script_, round);
    const Pending next = std::move(pending_[*chosen]);
    pending_.erase(pending_.begin() + static_cast<std::ptrdiff_t>(*chosen));
    for (std::size_t i = 0; const Trigger::Kept& kept : script_.events[next.event].kept)
      in_.slots[kept.slot] = next.kept[i++];
    run(next.event);
  }
}

void EventRunner::fire(const Instant& now) {
  const auto& events = script_.events;
  const double since = std::exchange(done_until_, now.t + now.slack);
  script_.fires_singly ? fire_singly(now, since) : fire_in_rounds(now, since);
  for (std::size_t i = 0; i < events.size() && !in_.stopped; ++i) {
    if (events[i].follows_time && !events[i].is_strict && was_true_[i])
      was_true_[i] = is_met_just_after(events[i], now);
  }
}

}  // namespace mcsim::reference
