// Interval arithmetic shows that no condition changes over a stretch of time. A stretch for which it cannot is halved,
// so not even a brief visit is missed.
#include "models/lower/ode/event_location.hpp"

#include <cmath>
#include <numbers>
#include <utility>

#include "models/ir/intervals.hpp"
#include "models/lower/language/expression.hpp"
#include "models/lower/lowering.hpp"
#include "models/lower/time/switches.hpp"
#include "models/lower/time/watching.hpp"

namespace mcsim {

using ir::Value;

namespace {

/// Bounds never settle x - y > 0 if the two are equal all along. So after this many turns, stretches stay wide.
constexpr int kPatientTurns = 200;
constexpr int kMostTurns = 1000;

Context context_of_conditions(Lowering& lowering, std::shared_ptr<const Clock> clock) {
  return lowering.on_path("events", std::move(clock)).guarded().without_draws("an event's condition");
}

}  // namespace

std::vector<const Expr*> conditions_to_locate(Lowering& lowering) {
  std::vector<const Expr*> conditions;
  for (const Event& event : lowering.model.events) {
    if (!event.when || looks_at(lowering, *event.when, "this event") != Looks::Always) continue;
    bool is_needed = reads_any(lowering.names, *event.when, lowering.flowing);
    // This refuses a test for equality with a state that moves.
    if (is_needed && lowering.model.run.method != Method::Ode) has_margin(lowering, *event.when, lowering.flowing);
    const auto read = [&](const std::shared_ptr<const Clock>& clock) {
      return std::vector{lower_expression(*event.when, context_of_conditions(lowering, clock))};
    };
    lowering.builder.capture([&] {
      is_needed = is_needed || next_switch(lowering.builder, read, *lowering.piece->clock(0), {}, 1, false).is_curved;
    });
    if (is_needed) conditions.push_back(&*event.when);
  }
  return conditions;
}

Value first_change(Lowering& lowering, const std::vector<const Expr*>& conditions, const Clock& within, Value from,
                   Value to) {
  ir::Builder& builder = lowering.builder;
  // Each condition has a weight of its own, so that two changes do not cancel.
  const auto signature_at = [&](const std::function<Value()>& time) {
    const auto clock = std::make_shared<Clock>(within);
    clock->t = time;
    const Context context = lowering.lets.shared_by({.certain = conditions}, context_of_conditions(lowering, clock));
    Value sum = 0;
    for (double k = 2; const Expr* condition : conditions)
      sum = sum + select(lower_condition(*condition, context), log(Value(k++ + 1 / std::numbers::pi)), 0);
    return sum;
  };
  const auto exactly_at = [&](Value time) {
    Value signature;
    without_failures(builder, [&] { signature = signature_at([time] { return time; }); });
    return signature;
  };
  const Value at_start = exactly_at(from);
  const ir::Variable time = builder.variable(), passed = builder.variable(), width = builder.variable();
  Value signature;
  const ir::Block block = builder.capture([&] { signature = signature_at([&] { return builder.get(time); }); });
  const Value length = to - from;
  const Value resolution = 0x1p-51 * max(abs(from) + abs(to), length);
  builder.set(passed, from);
  builder.set(width, length);
  builder.loop(kMostTurns, [&](Value turn, ir::Label search) {
    const Value low = builder.get(passed), tried = builder.get(width);
    const Value high = select(tried < to - low, low + tried, to);
    const ir::Bounds bounds = emit_bounds(builder, block, time, {low, high}, signature.operand());
    const Value has_changed = not_equal(exactly_at(high), at_start);
    const Value is_narrow = tried <= select(turn < kPatientTurns, max(0x1p-30 * length, resolution), length / 16);
    const Value is_clear = (equal(bounds.low, bounds.high) | is_narrow) & !has_changed;
    const Value is_found = has_changed & (tried <= resolution);
    builder.set(passed, select(is_clear | is_found, high, low));
    builder.set(width, select(is_clear, 2 * tried, tried / 2));
    builder.branch(is_found | (is_clear & (high >= to)), [&] { builder.leave(search); });
  });
  return builder.get(passed);
}

// A condition changes twice for each firing, so a gap reaches back two changes.
void fail_if_events_pile_up(Lowering& lowering, Value time) {
  constexpr double kShrinking = 0.99, kShrinkingGaps = 6, kTinyShare = 0x1p-20;
  ir::Builder& builder = lowering.builder;
  const ir::Variable shrinking = lowering.started_at(0);
  std::vector<Value> times{time};
  for (int back = 0; back < 4; ++back) {
    const ir::Variable earlier = lowering.started_at(-HUGE_VAL);
    times.push_back(builder.get(earlier));
    builder.set(earlier, times[back]);
  }
  const Value gap = time - times[2];
  const Value in_a_row = select(gap < kShrinking * (times[2] - times[4]), builder.get(shrinking) + 1, 0);
  builder.set(shrinking, in_a_row);
  builder.fail_if((in_a_row >= kShrinkingGaps) & (gap < kTinyShare * (time - lowering.grid->time(0))),
                  "events come ever closer together, so the ode solver cannot pass this time; add an event that stops "
                  "the path, or the motion, before then",
                  {{"t", time}});
}

}  // namespace mcsim
