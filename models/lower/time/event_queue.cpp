#include "models/lower/time/event_queue.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <memory>
#include <set>

#include "models/lower/language/draw_names.hpp"
#include "models/lower/language/expression.hpp"
#include "models/lower/lowering.hpp"

namespace mcsim {

using ir::Value;

namespace {

/// A cancellable event is dropped before it can be set off again, and a timed one with no delay runs before that.
bool can_pile_up(const Event& event) { return !event.is_cancellable && (event.when || is_delayed(event)); }

/// With no delay, firings pile up only within a cascade. Many events share the room of a few, to keep a path small.
int capacity_of(const Event& event, Lowering& lowering) {
  constexpr std::ptrdiff_t kWithDelay = 1000, kWithoutDelay = 100, kLeast = 16, kFewEvents = 16;
  const Model& model = lowering.model;
  if (!can_pile_up(event)) return 1;
  if (model.run.max_pending) return static_cast<int>(constant_number(*model.run.max_pending, lowering, "max_pending"));
  const std::ptrdiff_t alike = std::ranges::count_if(
      model.events, [&](const Event& other) { return can_pile_up(other) && is_delayed(other) == is_delayed(event); });
  // Splitting copies the whole of a path's state.
  const std::ptrdiff_t room = is_delayed(event) && !model.rare ? kWithDelay : kWithoutDelay;
  return static_cast<int>(std::clamp(room * kFewEvents / alike, kLeast, room));
}

void check_queued_event(const Event& event, const Lowering& lowering) {
  if (needs_queue(event) && has_regressions(lowering.model)) {
    throw InputError(event.at,
                     "an event with delay, priority, keep or cancellable cannot stand beside decisions or "
                     "conditional means, which would not see what is pending",
                     "keep its time in a state, and write when: t >= due");
  }
  for (const Definition& kept : event.kept) {
    if (const Names::Entry* entry = lowering.names.find(kept.name)) {
      throw InputError(kept.at, fmt::format("'{}' is already {}", kept.name, describe(entry->kind)),
                       fmt::format("give the kept value a name of its own, as in {0}_then: {0}", kept.name));
    }
    if (assigned_names(event.body).contains(kept.name))
      throw InputError(kept.at, fmt::format("'{}' is a kept value, which 'do' cannot assign to", kept.name));
  }
}

}  // namespace

bool needs_queue(const Event& event) {
  return event.delay || event.priority || !event.kept.empty() || event.is_cancellable;
}

bool is_delayed(const Event& event) {
  return event.delay && !(event.delay->kind == Expr::Kind::Number && event.delay->number == 0);
}

Context with_kept_values(const Event& event, Context context) {
  for (const Definition& kept : event.kept)
    context = context.with(kept.name, lower_expression(kept.value, context).copied(context.builder()));
  return context;
}

EventQueue::EventQueue(Lowering& lowering)
    : lowering_(lowering), builder_(lowering.builder), events_(lowering.model.events) {
  std::set<double> fixed_priorities;
  for (std::size_t i = 0; i < events_.size(); ++i) {
    check_queued_event(events_[i], lowering);
    pending_.emplace_back(builder_, capacity_of(events_[i], lowering));
    const std::optional<Expr>& priority = events_[i].priority;
    if (!priority) continue;
    ranked_.push_back(i);
    if (is_constant(*priority, lowering.constants()))
      fixed_priorities.insert(lower_constant(*priority, lowering).values(builder_).front());
  }
  can_tie_ = ranked_.size() > std::max<std::size_t>(fixed_priorities.size(), 1);

  if (std::ranges::none_of(events_, is_delayed)) return;
  lowering.timeline->wait_for([this] { return first_time(true); });
  if (!lowering.grid || !lowering.grid->flows()) return;
  lowering.time_readers.emplace_back([this](const std::shared_ptr<const Clock>& clock) {
    return std::vector<Tensor>{clock->t() >= first_time(true)};
  });
}

double EventQueue::most_firings() const {
  constexpr double kSpareFirings = 10'000;
  double most = kSpareFirings;
  for (const PendingFirings& pending : pending_) most += pending.capacity();
  return std::min(most, ir::kMaxCount / 2);
}

Value EventQueue::first_time(bool of_delayed_only) const {
  Value first = HUGE_VAL;
  for (std::size_t i = 0; i < events_.size(); ++i) {
    if (!of_delayed_only || is_delayed(events_[i])) first = min(first, pending_[i].first_time());
  }
  return first;
}

/// A firing that is due within this time is due now, so that 0.1 + 0.2 meets an output at 0.3. On a grid it also covers
/// the two hairs by which `t > c` comes after c.
Value EventQueue::slack(const Clock& clock) const {
  if (lowering_.grid) return 3 * lowering_.grid->hair();
  return max(builder_.parameter(lowering_.timeline->resolution()), 1e-12 * abs(clock.t()));
}

void EventQueue::set_off(std::size_t event, const Context& context, Value round) {
  const Event& written = events_[event];
  PendingFirings& pending = pending_[event];
  const Clock& clock = *context.clock;
  const Context keeping = with_kept_values(written, context);
  PendingFirings::Firing firing{clock.t(), round};
  for (const Definition& kept : written.kept)
    firing.kept.push_back(lower_expression({.kind = Expr::Kind::Name, .at = kept.at, .name = kept.name}, keeping));
  if (written.delay) {
    const ir::Builder::At at(builder_, written.delay->at);
    const Value delay = lower_number(*written.delay, keeping, "a delay");
    builder_.fail_if(!(delay >= 0), "an event's delay must be at least 0", {{"delay", delay}});
    firing.time = firing.time + delay;
    firing.round = select(is_due(firing.time, clock), round, 0);
  }
  builder_.fail_if(pending.is_full(), "too many firings of this event are pending; raise run.max_pending",
                   {{"max_pending", pending.capacity()}});
  pending.add(firing, slack(clock));
}

/// Of the events with no priority, it finds the one that has been due for longest. Only one that has waited for a date
/// can have been due before this instant.
Value EventQueue::longest_due(const Clock& clock) const {
  const Value now = clock.t(), before = now - slack(clock);
  Value chosen = -1, earliest = HUGE_VAL;
  for (std::size_t i = 0; i < events_.size(); ++i) {
    if (events_[i].priority) continue;
    const Value time = pending_[i].first_time();
    const Value since = select(time < before, time - now, pending_[i].first_round());
    const Value is_earlier = is_due(time, clock) & (since < earliest);
    chosen = select(is_earlier, static_cast<double>(i), chosen);
    earliest = select(is_earlier, since, earliest);
  }
  return chosen;
}

Value EventQueue::highest_due(const std::function<Context(std::size_t)>& context_of, Value otherwise) const {
  std::vector<Value> due, priorities;
  Value highest = -HUGE_VAL;
  for (const std::size_t i : ranked_) {
    const Context context = context_of(i);
    const auto evaluate = [&, &expr = events_[i].priority.value()] {
      const ir::Builder::At at(builder_, expr.at);
      const Value priority = lower_number(expr, context, "a priority");
      builder_.fail_if(is_nan(priority), "an event's priority is not a number", {{"", priority}});
      return priority;
    };
    due.push_back(is_due(pending_[i].first_time(), *context.clock));
    highest =
        max(highest, priorities.emplace_back(builder_.choose(due.back(), evaluate, [] { return Value(-HUGE_VAL); })));
  }
  std::vector<Value> tied_before;
  Value tied = 0;
  for (std::size_t k = 0; k < ranked_.size(); ++k) {
    due[k] = due[k] & equal(priorities[k], highest);
    tied_before.push_back(tied);
    tied = tied + due[k];
  }
  const auto draw_winner = [&] {
    const Value u = lowering_.sites.named(draw_names::event_tie(), context_of(0))->draw({}, ir::Law::Uniform);
    lowering_.sites.trace(draw_names::event_tie(), u);
    return floor(u * tied);
  };
  const Value winner = can_tie_ ? builder_.choose(tied > 1, draw_winner, [] { return Value(0); }) : 0.0;
  Value chosen = otherwise;
  for (std::size_t k = 0; k < ranked_.size(); ++k)
    chosen = select(due[k] & equal(tied_before[k], winner), static_cast<double>(ranked_[k]), chosen);
  return chosen;
}

Value EventQueue::choose(const std::function<Context(std::size_t)>& context_of) const {
  return highest_due(context_of, longest_due(*context_of(0).clock));
}

Context EventQueue::take(std::size_t event, Context context) const {
  const std::vector<Tensor> kept = pending_[event].take();
  for (std::size_t i = 0; i < kept.size(); ++i) context = context.with(events_[event].kept[i].name, kept[i]);
  return context;
}

}  // namespace mcsim
