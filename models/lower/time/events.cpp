#include "models/lower/time/events.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "models/lower/language/expression.hpp"
#include "models/lower/language/statements.hpp"
#include "models/lower/lowering.hpp"

namespace mcsim {

using ir::Value;

namespace {

constexpr int kMaxFiringsAtOnce = 1000;
constexpr double kMaxEventTimes = 1e6;

}  // namespace

Events::Events(Lowering& lowering) : lowering_(lowering) {
  const Timeline& timeline = *lowering.timeline;
  for (const Event& event : lowering.model.events) {
    if (event.when) triggers_.push_back(on_condition(*event.when));
    if (event.every) triggers_.push_back(on_period(event));
    if (!event.times) continue;
    // An event past the end is no error, so that a run can be shortened without editing its events.
    std::vector<double> times = constant_list(*event.times, lowering, "an event's time");
    std::erase_if(times, [&](double time) { return timeline.end() && time > *timeline.end() + timeline.resolution(); });
    triggers_.push_back(on_times(times, event.times->at));
  }
}

ir::Variable Events::started_at(Value value, ir::Type type) {
  ir::Builder& builder = lowering_.builder;
  const ir::Variable variable = builder.variable(type);
  builder.in_path(builder.program().init, [&] { builder.set(variable, value); });
  return variable;
}

Events::Trigger Events::on_condition(const Expr& condition) {
  lowering_.timeline->watch_condition(condition);
  return [&condition, held = started_at(0, ir::Type::Flag)](const Context& context) {
    const Value holds = lower_condition(condition, context.without_draws("an event's condition"));
    const Value turned_true = holds & !context.builder().get(held);
    context.builder().set(held, holds);
    return turned_true;
  };
}

Events::Trigger Events::on_times(const std::vector<double>& times, const Position& at) {
  if (times.empty()) return [](const Context&) { return Value(0); };
  lowering_.timeline->expect_event(std::ranges::max(times));
  return [schedule = Schedule(lowering_, times, at)](const Context& context) {
    const Value due = schedule.is_due(*context.clock);
    context.builder().branch(due, [&] { schedule.take(); });
    return due;
  };
}

Events::Trigger Events::on_period(const Event& event) {
  Timeline& timeline = *lowering_.timeline;
  const double period = constant_number(*event.every, lowering_, "every");
  if (period <= 0) throw InputError(event.every->at, fmt::format("every must be above 0, not {}", period));
  const double first = event.from ? constant_number(*event.from, lowering_, "from") : timeline.start() + period;
  const Position& first_at = event.from ? event.from->at : event.every->at;
  if (timeline.end()) {
    const double count = std::floor((*timeline.end() + timeline.resolution() - first) / period) + 1;
    if (count > kMaxEventTimes) {
      throw InputError(event.every->at,
                       fmt::format("this event comes {:.0f} times; the limit is {:.0f}", count, kMaxEventTimes));
    }
    std::vector<double> times(static_cast<std::size_t>(std::max(count, 0.0)));
    for (std::size_t i = 0; i < times.size(); ++i) times[i] = first + static_cast<double>(i) * period;
    return on_times(times, first_at);
  }
  const ir::Variable turns = started_at(0, ir::Type::Real);
  return [turns, next_time = timeline.repeat(first, period, turns, event)](const Context& context) {
    const Value time = next_time();
    const Value due = context.clock->t() >= time;
    context.builder().set(turns, context.builder().get(turns) + due);
    return due;
  };
}

void Events::emit(const std::shared_ptr<const Clock>& clock, const ir::Builder::Emit& after_firing) {
  const std::vector<Event>& events = lowering_.model.events;
  if (events.empty()) return;
  ir::Builder& builder = lowering_.builder;
  const auto context_of = [&](std::size_t i) {
    Context context = lowering_.on_path(fmt::format("events.{}", i), clock).guarded();
    context.every_step = context.repeated = true;
    return context;
  };
  const bool cascades = std::ranges::any_of(events, [](const Event& event) { return event.when.has_value(); });
  const ir::Variable firings = builder.variable(ir::Type::Whole);
  builder.set(firings, 0);
  builder.loop(cascades ? kMaxFiringsAtOnce + 1 : 1, [&](Value, ir::Label rounds) {
    std::vector<Value> due;
    Value any = 0;
    for (std::size_t i = 0; i < events.size(); ++i) any = any | due.emplace_back(triggers_[i](context_of(i)));
    builder.branch(!any, [&] { builder.leave(rounds); });
    for (std::size_t i = 0; i < events.size(); ++i) {
      const ir::Builder::At at(builder, events[i].at);
      builder.branch(due[i], [&] {
        const Value count = whole_add(builder.get(firings), 1);
        builder.set(firings, count);
        builder.fail_if(
            count > kMaxFiringsAtOnce,
            fmt::format("events keep setting each other off: over {} firings at one instant", kMaxFiringsAtOnce));
        lower_statements(events[i].body, context_of(i), rounds);
      });
    }
    if (after_firing) after_firing();
  });
}

}  // namespace mcsim
