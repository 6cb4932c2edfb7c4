#include "models/lower/reactions/time_window.hpp"

#include <cmath>

namespace mcsim {

using ir::Value;

TimeWindow::TimeWindow(ir::Builder& builder, const ReactionTime& time, Value cost)
    : builder_(builder), time_(time), cost_(cost), next_width_(builder.variable()) {
  builder.set(next_width_, builder.parameter(time.end().value_or(time.start() + 1) - time.start()));
}

Value TimeWindow::choose(Value& limit, const ValueInTime& total) const {
  constexpr int kMostHalvings = 1200;
  const Value candidates = 4 * cost_ * cost_;
  const ir::Variable width = builder_.variable();
  const ir::Variable bound = builder_.variable();
  const Value now = time_.now(), least = least_width(now), room = limit - now;
  builder_.set(width, min(max(builder_.get(next_width_), least), room));
  builder_.set(bound, 0);
  builder_.loop(kMostHalvings, [&](Value, ir::Label search) {
    const Value tried = builder_.get(width);
    const ir::Bounds range = time_.bounds_over(now, now + tried, total);
    const Value known = range.high < HUGE_VAL;
    builder_.set(bound, select(known, widened(range.high), 0));
    const Value tight = known & ((range.high <= 2 * range.low) | (range.high * tried <= cost_));
    builder_.branch(tight | (tried <= least), [&] { builder_.leave(search); });
    builder_.set(width, tried / 2);
  });
  const Value chosen = builder_.get(width);
  const Value result = builder_.get(bound);
  builder_.set(next_width_,
               min(select(chosen < room, 2 * chosen, builder_.get(next_width_)), candidates / abs(result)));
  limit = select(chosen < room, min(now + chosen, limit), limit);
  return result;
}

}  // namespace mcsim
