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
  for (const Event& event : lowering.model.events) {
    if (event.when) triggers_.push_back(on_condition(triggers_.size()));
    if (event.every) triggers_.push_back(on_period(event));
    if (event.times) triggers_.push_back(on_times(times_up_to_end(*event.times, lowering), event.times->at));
  }
}

ir::Variable Events::started_at(Value value, ir::Type type) {
  ir::Builder& builder = lowering_.builder;
  const ir::Variable variable = builder.variable(type);
  builder.in_path(builder.program().init, [&] { builder.set(variable, value); });
  return variable;
}

Events::Trigger Events::on_condition(std::size_t index) {
  const Expr& condition = lowering_.model.events[index].when.value();
  lowering_.timeline->watch_condition(condition);
  const Looks looks = looks_at(lowering_, condition, "this event");
  const bool at_dates = looks == Looks::AtDates && reads_any(lowering_.names, condition, lowering_.moved);
  const bool follows_time =
      !at_dates && lowering_.grid && lowering_.grid->flows() && reads_time(lowering_.names, condition);

  const ir::Variable held = started_at(0, ir::Type::Flag);
  Trigger trigger{.held = held, .follows_time = follows_time, .at_dates = at_dates};
  trigger.is_due = [=, this, &condition](const Context& context) {
    ir::Builder& builder = context.builder();
    const auto test = [&] {
      const Value holds = lower_condition(condition, context.without_draws("an event's condition"));
      return follows_time ? holds | holds_just_after(index, context) : holds;
    };
    const Value is_tested = at_dates && !is_at_start_ ? lowering_.piece->ends_at_date() : 1.0;
    const Value holds = is_tested.is(1) ? test() : builder.choose(is_tested, test, [&] { return builder.get(held); });
    const Value turned_true = holds & !builder.get(held);
    builder.set(held, holds);
    return turned_true;
  };
  NameSet opened_lets;
  find_deadlines(condition, trigger, opened_lets);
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
  lowering_.note_step_error(has_margin(lowering_, condition, system.flowing()) ? order : order / 2);
  lowering_.watched_sides.emplace(&event, 0);
  trigger.fired = started_at(0, ir::Type::Flag);
  const bool moves_own_state = std::ranges::any_of(assigned_names(event.body), [&](const std::string& name) {
    return reads_any(lowering_.names, condition, {name});
  });
  watched_.push_back({index, &condition, trigger.held.value(), *trigger.fired, moves_own_state});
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
  const ir::Variable turns = started_at(0, ir::Type::Real);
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
  lowering_.builder.once(
      [&](ir::Label on_stop) { lower_statements(written.body, context_of(event.index, clock), on_stop); });
}

/// An event that moves its own deadline has a new occasion to fire, even if that is due already.
void Events::fire(std::size_t index, const Context& context, ir::Label on_stop) const {
  ir::Builder& builder = lowering_.builder;
  const Trigger& trigger = triggers_[index];
  const Statements& body = lowering_.model.events[index].body;
  if (trigger.fired) builder.set(*trigger.fired, 1);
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
  const std::vector<Event>& events = lowering_.model.events;
  if (events.empty()) return;
  ir::Builder& builder = lowering_.builder;
  const bool cascades = std::ranges::any_of(events, [](const Event& event) { return event.when.has_value(); });
  const int most_rounds = static_cast<int>(events.size()) + kSpareRounds;
  LetReaders readers;
  for (std::size_t i = 0; i < events.size(); ++i) {
    if (events[i].when) (triggers_[i].at_dates ? readers.possible : readers.certain).push_back(&*events[i].when);
  }
  builder.loop(cascades ? most_rounds + 1 : 1, [&](Value round, ir::Label rounds) {
    const std::shared_ptr<const LetValues> lets = lowering_.lets.shared_by(readers, context_of(0, clock)).lets;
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
  for (std::size_t i = 0; i < events.size(); ++i) {
    if (!triggers_[i].follows_time) continue;
    const ir::Variable held = triggers_[i].held.value();
    without_failures(builder,
                     [&] { builder.set(held, builder.get(held) & holds_just_after(i, context_of(i, clock))); });
  }
}

}  // namespace mcsim
