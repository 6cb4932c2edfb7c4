#include "models/lower/reactions/reaction_time.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cfloat>
#include <cmath>

#include "models/lower/language/draw_names.hpp"
#include "models/lower/language/expression.hpp"
#include "models/lower/lowering.hpp"
#include "models/lower/time/next_change.hpp"

namespace mcsim {

using ir::Value;

ReactionTime::ReactionTime(Lowering& lowering)
    : lowering_(lowering),
      now_(lowering.builder.variable()),
      step_start_(lowering.builder.variable()),
      next_mark_(lowering.builder.variable()),
      cursor_(lowering.builder.variable(ir::Type::Whole)),
      idle_steps_(lowering.builder.variable(ir::Type::Whole)) {
  const Time time = lowering.model.time.value_or(Time{});
  if (time.start) start_ = constant_number(*time.start, lowering, "start");
  if (time.end) end_ = constant_number(*time.end, lowering, "end");
  if (time.dt) step_ = constant_number(*time.dt, lowering, "dt");
  if (end_ && *end_ <= start_)
    throw InputError(time.end->at, fmt::format("end ({}) must come after start ({})", *end_, start_));
  if (step_ && *step_ <= 0) throw InputError(time.dt->at, fmt::format("dt must be above 0, not {}", *step_));
  if (time.steps) {
    const double steps = constant_whole(*time.steps, lowering, "steps", 1, 1e18);
    if (end_ && step_ && std::abs((*end_ - start_) / *step_ - steps) > 1e-9 * steps) {
      throw InputError(time.at, "end, steps and dt disagree", "leave one out");
    }
    if (!end_) end_ = start_ + steps * step_.value_or(1);
    step_ = (*end_ - start_) / steps;
  }
  // The bare schemes are refined by a shorter step, and leaps by more steps to each.
  if (step_ && !lowering.model.run.refines()) *step_ /= lowering.options.refinement;
  marks_ = {start_, end_.value_or(HUGE_VAL)};
  if (time.points) {
    for (const double point : constant_list(*time.points, lowering, "a time"))
      ReactionTime::mark(point, time.points->at);
  }

  ir::Builder& builder = lowering.builder;
  builder.in_path(builder.program().init, [&] {
    builder.set(now_, builder.parameter(start_));
    builder.set(idle_steps_, 0);
    builder.set(next_mark_, HUGE_VAL);
  });
  Clock interval = *clock_in_step([this] { return lowering_.builder.get(step_start_); });
  interval.dt = [this] { return now() - lowering_.builder.get(step_start_); };
  interval.index = [&builder] { return whole_add(builder.step_index(), 1); };
  lowering.parts.over_interval.clock = std::make_shared<Clock>(interval);
}

double ReactionTime::resolution() const { return 1e-12 * std::max(std::abs(start_), std::abs(end_.value_or(0))); }

double ReactionTime::mark(double time, const Position& at) {
  // A time that differs from an earlier mark only by rounding, as 3 * 0.1 does from 0.3, is that mark.
  const double margin = std::max(resolution(), 1e-12 * std::abs(time));
  const auto near = marks_.lower_bound(time - margin);
  if (near != marks_.end() && *near <= time + margin) return *near;
  if (!(time > start_ && time < end_.value_or(HUGE_VAL))) {
    refuse_time_outside(lowering_.model, time, at, start_, end_.value_or(HUGE_VAL));
  }
  marks_.insert(time);
  return time;
}

std::shared_ptr<const Clock> ReactionTime::clock_at(const std::function<Value()>& steps_taken) const {
  const auto t = [this] { return now(); };
  const auto firings = [this, steps_taken] {
    const Value steps = steps_taken();
    return whole_subtract(steps, lowering_.builder.get(idle_steps_));
  };
  return std::make_shared<Clock>(Clock{t, nullptr, steps_taken, firings, t});
}

std::shared_ptr<const Clock> ReactionTime::clock_in_step(const std::function<Value()>& t) const {
  Clock clock = *clock_at([this] { return lowering_.builder.step_index(); });
  clock.t = clock.position = t;
  return std::make_shared<Clock>(clock);
}

ir::Bounds ReactionTime::bounds_over(Value from, Value to, const ValueInTime& value) const {
  ir::Builder& builder = lowering_.builder;
  const ir::Variable t = builder.variable();
  Value result;
  const ir::Block block = builder.capture([&] { result = value(clock_in_step([&] { return builder.get(t); })); });
  return emit_bounds(builder, block, t, {from, to}, result.operand());
}

void ReactionTime::expect_event(double time) { last_event_ = std::max(last_event_, time - 1e-12 * std::abs(time)); }

void ReactionTime::watch_threshold(const Expr& threshold, bool flips_after) {
  if (!is_constant(threshold, lowering_.constants())) {
    deadlines_.emplace_back([this, &threshold, flips_after] {
      const Context context = lowering_.on_path("events", clock_in_step([this] { return now(); }));
      const Value time = lower_number(threshold, context.without_draws("an event's condition"), "a time");
      if (!flips_after) return time;
      return select(time > now(), time, time + max(abs(time) * DBL_EPSILON, DBL_MIN));
    });
    return;
  }
  for (const double time : lower_constant(threshold, lowering_).values(lowering_.builder)) {
    for (const double look : {time, flips_after ? time + std::max(std::abs(time) * DBL_EPSILON, DBL_MIN) : time}) {
      if (!(look > start_ && look < end_.value_or(HUGE_VAL))) continue;
      marks_.insert(look);
      expect_event(look);
    }
  }
}

void ReactionTime::watch_condition(const Expr& condition) {
  Names& names = lowering_.names;
  const auto uses_time = [&](const Expr& expr) { return names.find("t") == nullptr && names.reaches_any(expr, {"t"}); };
  if (!uses_time(condition)) return;
  if (condition.kind == Expr::Kind::And || condition.kind == Expr::Kind::Or || condition.kind == Expr::Kind::Not) {
    for (const Expr& part : condition.args) watch_condition(part);
    return;
  }
  if (condition.kind == Expr::Kind::Name && names.is(condition.name, Names::Kind::Let)) {
    if (watched_lets_.insert(condition.name).second)
      watch_condition(lowering_.model.lets[names.find(condition.name)->index].value);
    return;
  }
  bool is_watched = condition.kind == Expr::Kind::Compare;
  for (std::size_t i = 0; is_watched && i < condition.ops.size(); ++i) {
    const bool t_first = uses_time(condition.args[i]);
    const Expr& time = condition.args[t_first ? i : i + 1];
    const Expr& threshold = condition.args[t_first ? i + 1 : i];
    if (!uses_time(time)) continue;
    is_watched = time.kind == Expr::Kind::Name && time.name == "t" && !uses_time(threshold);
    const Operator op = condition.ops[i];
    const bool flips_at = t_first ? op == Operator::GreaterEqual || op == Operator::Less
                                  : op == Operator::LessEqual || op == Operator::Greater;
    if (is_watched) watch_threshold(threshold, !flips_at);
  }
  if (is_watched) return;
  wait_for(watch_for_change(
      lowering_, condition, [this] { return now(); }, [this](const auto& t) { return clock_in_step(t); }));
}

std::function<Value()> ReactionTime::repeat(double first, double period, ir::Variable turns, const Event& event) {
  if (first < start_) throw InputError(event.from->at, fmt::format("the time {} is before the path's start", first));
  if (!can_stop_undecided(lowering_.model)) {
    throw InputError(event.at, "this event repeats for ever, so the path would never end",
                     "give time an end, or add an event that says stop");
  }
  ir::Builder& builder = lowering_.builder;
  return deadlines_.emplace_back(
      [this, &builder, turns, from = builder.parameter(first), stride = builder.parameter(period)] {
        const Value time = fma(builder.get(turns), stride, from);
        const Value mark = builder.get(next_mark_);
        return select(abs(time - mark) <= 1e-12 * abs(time), mark, time);
      });
}

void ReactionTime::watch_comparisons(const Expr& expr, const Context& context) {
  Names& names = lowering_.names;
  const auto is_t = [&](const Expr& side) { return side.kind == Expr::Kind::Name && side.name == "t"; };
  if (names.find("t") != nullptr || !names.reaches_any(expr, {"t"})) return;
  if (expr.kind == Expr::Kind::Name && names.is(expr.name, Names::Kind::Let) &&
      compared_lets_.insert(expr.name).second) {
    watch_comparisons(lowering_.model.lets[names.find(expr.name)->index].value, lowering_.constants());
  }
  if (expr.kind == Expr::Kind::Comprehension) return;
  for (const Expr& part : expr.args) watch_comparisons(part, context);
  for (std::size_t i = 0; expr.kind == Expr::Kind::Compare && i < expr.ops.size(); ++i) {
    const Expr& other = expr.args[is_t(expr.args[i]) ? i + 1 : i];
    if (!(is_t(expr.args[i]) || is_t(expr.args[i + 1])) || !is_constant(other, context)) continue;
    const Tensor times =
        built_where_possible(lowering_.builder, true, [&] { return lower_expression(other, context); });
    for (const double time : times.values(lowering_.builder)) {
      // t > c turns true just after c, so the next double is tried too.
      for (const double look : {time, std::nextafter(time, HUGE_VAL)}) {
        if (look > start_ && look < end_.value_or(HUGE_VAL)) marks_.insert(look);
      }
    }
  }
}

void ReactionTime::emit_start() {
  ir::Builder& builder = lowering_.builder;
  mark_table_ = builder.data(std::make_shared<const std::vector<double>>(std::next(marks_.begin()), marks_.end()));
  builder.set(cursor_, 0);
  builder.set(next_mark_, builder.load(mark_table_, 0));
}

Value ReactionTime::now() const { return lowering_.builder.get(now_); }

Value ReactionTime::next_deadline() const {
  Value earliest = HUGE_VAL;
  for (const auto& deadline : deadlines_) {
    const Value time = deadline();
    earliest = select((time > now()) & (time < earliest), time, earliest);
  }
  return earliest;
}

Value ReactionTime::next_mark() const {
  return has_one_mark() ? lowering_.builder.load(mark_table_, 0) : lowering_.builder.get(next_mark_);
}

Value ReactionTime::limit() const {
  const Value mark = next_mark();
  return deadlines_.empty() ? mark : min(mark, next_deadline());
}

Value ReactionTime::nothing_to_wait_for() const {
  const Value past_events = now() >= lowering_.builder.parameter(last_event_);
  return past_events & equal(next_deadline(), HUGE_VAL);
}

void ReactionTime::advance(Value time, Value fired, bool fires_or_reaches_limit) {
  ir::Builder& builder = lowering_.builder;
  lowering_.sites.trace(draw_names::reaction_time(), time);
  builder.set(step_start_, now());
  builder.set(now_, time);
  builder.append(std::move(lowering_.parts.over_interval.block));
  if (fires_or_reaches_limit && end_ && deadlines_.empty()) at_mark_ = !fired;
  if (fires_or_reaches_limit && has_one_mark() && deadlines_.empty()) return builder.set(idle_steps_, !fired);
  builder.branch(!fired, [&] { builder.set(idle_steps_, whole_add(builder.get(idle_steps_), 1)); });
}

void ReactionTime::emit_step_end(ir::Block records) {
  ir::Builder& builder = lowering_.builder;
  const Value at_mark = at_mark_ ? *at_mark_ : now() >= next_mark();
  if (has_one_mark()) {
    builder.branch(at_mark, [&] { builder.append(std::move(records)); });
    const bool only_here = end_ && !can_stop(lowering_.model);
    return builder.set(*lowering_.stopped, only_here ? at_mark : builder.get(*lowering_.stopped) | at_mark);
  }
  builder.branch(at_mark, [&] {
    builder.append(std::move(records));
    const Value next = whole_add(builder.get(cursor_), 1);
    const Value marks = safe_index(builder.parameter(static_cast<double>(marks_.size() - 1)), ir::kMaxCount);
    builder.set(cursor_, next);
    builder.set(next_mark_, builder.load(mark_table_, safe_index(next, marks)));
    builder.set(*lowering_.stopped, builder.get(*lowering_.stopped) | (next >= marks));
  });
}

}  // namespace mcsim
