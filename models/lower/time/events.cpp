#include "models/lower/time/events.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "models/lower/language/expression.hpp"
#include "models/lower/language/statements.hpp"
#include "models/lower/lowering.hpp"
#include "models/lower/sde/system.hpp"
#include "models/lower/time/watching.hpp"

namespace mcsim {

using ir::Value;

namespace {

/// Events can set each other off in a chain through all of them, and for this many rounds more.
constexpr int kSpareRounds = 1000;

}  // namespace

Events::Events(Lowering& lowering) : lowering_(lowering) {
  if (std::ranges::any_of(lowering.model.events, needs_queue)) queue_.emplace(lowering);
  for (const Event& event : lowering.model.events) {
    if (event.when) triggers_.push_back(on_condition(triggers_.size()));
    if (event.every) triggers_.push_back(on_period(event));
    if (event.times) triggers_.push_back(on_times(times_up_to_end(*event.times, lowering), event.times->at));
  }
  if (std::ranges::none_of(triggers_, [](const Trigger& x) { return x.follows_time && x.is_strict; })) return;
  next_look_ = lowering_.started_at(HUGE_VAL, ir::Type::Real);
  lowering.time_readers.emplace_back([this](const std::shared_ptr<const Clock>& clock) {
    return std::vector<Tensor>{clock->t() >= lowering_.builder.get(next_look_.value())};
  });
}

Events::Trigger Events::on_condition(std::size_t index) {
  const Event& event = lowering_.model.events[index];
  const Expr& condition = event.when.value();
  lowering_.timeline->watch_condition(condition);
  const Looks looks = looks_at(lowering_, condition, "this event");
  const bool at_dates = looks == Looks::AtDates && reads_any(lowering_.names, condition, lowering_.moved);
  const bool follows_time =
      !at_dates && lowering_.grid && lowering_.grid->flows() && reads_time(lowering_.names, condition);
  const bool is_strict = queue_ || event.skips_start;

  const ir::Variable held = lowering_.started_at(event.skips_start ? 1 : 0, ir::Type::Flag);
  Trigger trigger{.held = held, .follows_time = follows_time, .is_strict = is_strict, .at_dates = at_dates};
  trigger.is_due = [=, this, &condition](const Context& context) {
    ir::Builder& builder = context.builder();
    const auto test = [&] {
      const Value holds = lower_condition(condition, context.without_draws("an event's condition"));
      return follows_time && !is_strict ? holds | holds_just_after(index, context) : holds;
    };
    const Value is_tested = at_dates && !is_at_start_ ? lowering_.piece->ends_at_date() : 1.0;
    const Value holds = is_tested.is(1) ? test() : builder.choose(is_tested, test, [&] { return builder.get(held); });
    const Value turned_true = holds & !builder.get(held);
    builder.set(held, holds);
    return turned_true;
  };
  NameSet opened_lets;
  find_deadlines(condition, trigger, opened_lets);
  // As in SBML, such an event is set off again only once its condition has been false.
  if (needs_queue(event) || event.skips_start) trigger.deadline_states.clear();
  if (follows_time) {
    lowering_.time_readers.emplace_back([=, this, &condition](const std::shared_ptr<const Clock>& clock) {
      return std::vector{lower_expression(condition, context_of(index, clock).without_draws("an event's condition"))};
    });
  }
  if (looks == Looks::Always && lowering_.sde != nullptr) watch_between_points(index, trigger);
  return trigger;
}

/// So `t > c` fires at c, and `t == c` is ready to fire again after it.
Value Events::holds_just_after(std::size_t index, const Context& context) const {
  Clock later = *context.clock;
  later.t = [&] { return lowering_.grid->just_after(context.clock->t()); };
  return lower_condition(lowering_.model.events[index].when.value(),
                         context_of(index, std::make_shared<Clock>(later)).without_draws("an event's condition"));
}

void Events::watch_between_points(std::size_t index, Trigger& trigger) {
  const Event& event = lowering_.model.events[index];
  const Expr& condition = event.when.value();
  const SdeSystem& system = *lowering_.sde;
  if (!reads_any(lowering_.names, condition, system.flowing())) return;
  const double order = system.factors() > 0 ? 1 : 2;
  // Only a condition's turning true is found between points, so a cancellation may be missed there.
  const bool is_found =
      has_margin(lowering_, condition, system.flowing()) && !(event.is_cancellable && is_delayed(event));
  lowering_.note_step_error(is_found ? order : order / 2);
  lowering_.watched_sides.emplace(&event, 0);
  trigger.fired = lowering_.started_at(0, ir::Type::Flag);
  const bool moves_own_state = std::ranges::any_of(assigned_names(event.body), [&](const std::string& name) {
    return reads_any(lowering_.names, condition, {name});
  });
  watched_.push_back({index, &condition, trigger.held.value(), *trigger.fired, moves_own_state && !is_delayed(event)});
}

/// Looks for `t >= c`, `t > c` and `t == c`. Where a step cannot be cut, a constant c must be a date.
void Events::find_deadlines(const Expr& condition, Trigger& trigger, NameSet& opened_lets) {
  Names& names = lowering_.names;
  if (!reads_time(names, condition)) return;
  if (condition.kind == Expr::Kind::And || condition.kind == Expr::Kind::Or) {
    for (const Expr& part : condition.args) find_deadlines(part, trigger, opened_lets);
  }
  if (condition.kind == Expr::Kind::Name && names.is(condition.name, Names::Kind::Let) &&
      opened_lets.insert(condition.name).second) {
    find_deadlines(lowering_.model.lets[names.find(condition.name)->index].value, trigger, opened_lets);
  }
  if (condition.kind != Expr::Kind::Compare || condition.ops.size() != 1) return;
  const Operator op = condition.ops[0];
  const bool is_first = reads_time(names, condition.args[0]);
  const Expr& time = condition.args[is_first ? 0 : 1];
  const Expr& deadline = condition.args[is_first ? 1 : 0];
  const bool is_upper = is_first == (op == Operator::Greater || op == Operator::GreaterEqual);
  if (op == Operator::NotEqual || !(is_upper || op == Operator::Equal) || reads_time(names, deadline)) return;

  for (const std::string& name : names.reached_by(condition)) {
    const bool flows = lowering_.flowing.contains(name);
    if (names.is(name, Names::Kind::State) && !flows) trigger.deadline_states.push_back(names.find(name)->index);
  }
  std::optional<TimeGrid>& grid = lowering_.grid;
  if (!grid || grid->flows() || (grid->is_discrete() && op != Operator::Equal)) return;
  if (time.kind != Expr::Kind::Name || time.name != "t" || !is_constant(deadline, lowering_.constants())) return;
  for (const double when : lower_constant(deadline, lowering_).values(lowering_.builder)) {
    if (when > grid->start() && when < grid->end().value_or(HUGE_VAL)) grid->mark(when, deadline.at);
  }
}

Events::Trigger Events::on_times(const std::vector<double>& times, const Position& at) {
  if (times.empty()) return {[](const Context&) { return Value(0); }};
  lowering_.timeline->expect_event(std::ranges::max(times));
  return {[schedule = Schedule(lowering_, times, at)](const Context& context) {
    const Value due = schedule.is_due(*context.clock);
    context.builder().branch(due, [&] { schedule.take(); });
    return due;
  }};
}

Events::Trigger Events::on_period(const Event& event) {
  Timeline& timeline = *lowering_.timeline;
  const Period period(*event.every, event.from, lowering_);
  if (timeline.end()) return on_times(period.times(timeline), period.first_at);
  const ir::Variable turns = lowering_.started_at(0, ir::Type::Real);
  return {[turns, next_time = timeline.repeat(period.first, period.length, turns, event)](const Context& context) {
    const Value time = next_time();
    const Value due = context.clock->t() >= time;
    context.builder().set(turns, context.builder().get(turns) + due);
    return due;
  }};
}

Context Events::context_of(std::size_t index, const std::shared_ptr<const Clock>& clock) const {
  Context context = lowering_.on_path(fmt::format("events.{}", index), clock).guarded();
  context.every_step = context.repeated = true;
  return context;
}

void Events::run(const Watched& event, const std::shared_ptr<const Clock>& clock) const {
  const Event& written = lowering_.model.events[event.index];
  const ir::Builder::At at(lowering_.builder, written.at);
  const Context context = with_kept_values(written, context_of(event.index, clock));
  lowering_.builder.once([&](ir::Label on_stop) { lower_statements(written.body, context, on_stop); });
}

/// An event that moves its own deadline has a new occasion to fire, even if that is due already.
void Events::fire(std::size_t index, const Context& context, ir::Label on_stop) const {
  ir::Builder& builder = lowering_.builder;
  const Trigger& trigger = triggers_[index];
  const Statements& body = lowering_.model.events[index].body;
  if (trigger.fired && !queue_) builder.set(*trigger.fired, 1);
  std::vector<std::pair<const Place*, Tensor>> before;
  for (const int state : trigger.deadline_states) {
    if (!assigned_names(body).contains(lowering_.model.state[state].name)) continue;
    const Place& place = lowering_.globals.state(state);
    before.emplace_back(&place, place.read().copied(builder));
  }
  lower_statements(body, context, on_stop);
  for (const auto& [place, old] : before) {
    for_each_element(builder, old.shape(), [&, place = place, old = old](Value row, Value column) {
      const ir::Variable held = trigger.held.value();
      builder.set(held, builder.get(held) & equal(place->at(row, column), old.at(row, column)));
    });
  }
}

void Events::emit_at_start(const std::shared_ptr<const Clock>& clock) {
  is_at_start_ = true;
  emit(clock);
  is_at_start_ = false;
}

void Events::emit(const std::shared_ptr<const Clock>& clock, const ir::Builder::Emit& after_firing) {
  if (triggers_.empty()) return;
  queue_ ? emit_one_at_a_time(clock, after_firing) : emit_in_rounds(clock, after_firing);
  look_just_after(clock);
}

/// Emits the lets that the conditions share.
std::shared_ptr<const LetValues> Events::lets_of_conditions(const std::shared_ptr<const Clock>& clock) const {
  const std::vector<Event>& events = lowering_.model.events;
  LetReaders readers;
  for (std::size_t i = 0; i < events.size(); ++i) {
    if (events[i].when) (triggers_[i].at_dates ? readers.possible : readers.certain).push_back(&*events[i].when);
  }
  return lowering_.lets.shared_by(readers, context_of(0, clock)).lets;
}

void Events::emit_in_rounds(const std::shared_ptr<const Clock>& clock, const ir::Builder::Emit& after_firing) const {
  const std::vector<Event>& events = lowering_.model.events;
  ir::Builder& builder = lowering_.builder;
  const bool cascades = std::ranges::any_of(events, [](const Event& event) { return event.when.has_value(); });
  const int most_rounds = static_cast<int>(events.size()) + kSpareRounds;
  builder.loop(cascades ? most_rounds + 1 : 1, [&](Value round, ir::Label rounds) {
    const std::shared_ptr<const LetValues> lets = lets_of_conditions(clock);
    std::vector<Value> due;
    Value any = 0;
    for (std::size_t i = 0; i < events.size(); ++i) {
      Context context = context_of(i, clock);
      context.lets = lets;
      any = any | due.emplace_back(triggers_[i].is_due(context));
    }
    const Value is_endless = cascades ? round >= most_rounds : 0.0;
    builder.branch(!any, [&] { builder.leave(rounds); });
    for (std::size_t i = 0; i < events.size(); ++i) {
      const ir::Builder::At at(builder, events[i].at);
      builder.branch(due[i], [&] {
        builder.fail_if(is_endless,
                        fmt::format("events keep setting each other off: over {} rounds at one instant", most_rounds));
        fire(i, context_of(i, clock), rounds);
      });
    }
    if (after_firing) after_firing();
  });
}

void Events::emit_one_at_a_time(const std::shared_ptr<const Clock>& clock, const ir::Builder::Emit& after_firing) {
  const std::vector<Event>& events = lowering_.model.events;
  ir::Builder& builder = lowering_.builder;
  EventQueue& queue = queue_.value();
  builder.loop(queue.most_firings() + 1, [&](Value round, ir::Label rounds) {
    const auto before_firing = [&, lets = lets_of_conditions(clock)](std::size_t i) {
      Context context = context_of(i, clock);
      context.lets = lets;
      return context;
    };
    for (std::size_t i = 0; i < events.size(); ++i) {
      const ir::Builder::At at(builder, events[i].at);
      const Trigger& trigger = triggers_[i];
      builder.branch(trigger.is_due(before_firing(i)), [&] {
        if (trigger.fired) builder.set(*trigger.fired, 1);
        queue.set_off(i, before_firing(i), round);
      });
      if (events[i].is_cancellable) builder.branch(!builder.get(trigger.held.value()), [&] { queue.cancel(i); });
    }
    builder.branch(!queue.is_any_due(*clock), [&] { builder.leave(rounds); });
    const Value chosen = queue.choose(before_firing);
    for (std::size_t i = 0; i < events.size(); ++i) {
      const ir::Builder::At at(builder, events[i].at);
      builder.branch(equal(chosen, static_cast<double>(i)), [&] {
        builder.fail_if(round >= queue.most_firings(),
                        fmt::format("events keep setting each other off: over {:.0f} firings at one instant",
                                    queue.most_firings()));
        fire(i, queue.take(i, context_of(i, clock)), rounds);
      });
    }
    if (after_firing) after_firing();
  });
}

/// A condition such as `t <= c` changes so soon after the instant that no piece would end at its switch.
void Events::look_just_after(const std::shared_ptr<const Clock>& clock) const {
  ir::Builder& builder = lowering_.builder;
  Value changes = 0;
  for (std::size_t i = 0; i < triggers_.size(); ++i) {
    if (!triggers_[i].follows_time) continue;
    const ir::Variable held = triggers_[i].held.value();
    without_failures(builder, [&] {
      const Value before = builder.get(held), after = holds_just_after(i, context_of(i, clock));
      triggers_[i].is_strict ? void(changes = changes | not_equal(before, after)) : builder.set(held, before & after);
    });
  }
  if (next_look_) builder.set(*next_look_, select(changes, clock->t() + 2 * lowering_.grid->hair(), HUGE_VAL));
}

}  // namespace mcsim
