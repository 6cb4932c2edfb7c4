#include "validation/reference/path.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "validation/reference/network.hpp"
#include "validation/reference/quadrature.hpp"
#include "validation/reference/sde.hpp"

namespace mcsim::reference {
namespace {

/// Does a path function's work, and keeps a failure for whatever reads its value.
template <class Work>
void attempt(Memory& memory, const Work& work) {
  if (memory.failure) return;
  try {
    work();
  } catch (const PathFailure& failure) {
    memory.failure = failure;
  }
}

}  // namespace

const Vector& PathRunner::run() {
  point_ = script_.grid.first();
  steps_ = 0;
  readings_done_ = 0;
  events_done_until_ = std::nextafter(point_.t - slack(), -kInfinity);
  was_true_.assign(script_.events.size(), false);
  columns_.assign(map_.count, std::nan(""));
  in_.start_path();
  in_.work += 10 + 3 * columns_.size();
  if (script_.network) {
    run_network();
  } else {
    run_grid();
  }
  read_outputs(kInfinity);
  return columns_;
}

double PathRunner::slack() const { return script_.network ? network_slack(point_.t) : script_.grid.slack(); }

void PathRunner::run_grid() {
  if (script_.sde) {
    for (const Bridge& bridge : script_.sde->bridges) in_.slots[bridge.slot] = in_.slots[bridge.state_slot];
  }
  arrive();
  while (!script_.is_static && !in_.stopped && !script_.grid.is_last(point_)) {
    in_.count_step();
    advance();
    ++steps_;
    arrive();
  }
}

void PathRunner::run_network() {
  NetworkStepper stepper(script_, in_);
  stepper.check_species();
  arrive();
  // The engine may take a step to learn that nothing is left; it must not let time pass in it.
  while (!in_.stopped && (!stepper.has_ended() || (in_.guide && in_.guide->has_another_step()))) {
    in_.count_step();
    hold_until(stepper.plan());
    steps_ += stepper.fire() ? 1 : 0;
    arrive();
  }
}

/// Adds to a network's integrals, on the state that has held since the last point.
void PathRunner::hold_until(double to) {
  for (std::size_t i = 0; i < script_.watches.size() && to > point_.t; ++i) {
    const Watch& watch = script_.watches[i];
    if (watch.kind != Watch::Kind::Integral && watch.kind != Watch::Kind::Mean) continue;
    std::optional<Value>& sum = in_.memories[i].value;
    attempt(in_.memories[i], [&] {
      sum = operate(Operator::Add, sum.value_or(0), integrate(script_, in_, *watch.value, point_.t, to));
    });
  }
  point_.t = to;
}

/// Takes the path to the next point of its grid.
void PathRunner::advance() {
  point_ = script_.grid.next(point_);
  in_.slots[kDtSlot] = point_.dt;
  if (script_.sde) {
    SdeStepper(*script_.sde, in_).step();
    in_.slots[kTimeSlot] = point_.t;
  }
  if (script_.step) in_.run(*script_.step);
}

/// What happens at a point, whatever the dynamics: events, then path functions, then series.
void PathRunner::arrive() {
  in_.slots[kTimeSlot] = point_.t;
  in_.slots[kDtSlot] = script_.grid.nominal_step();
  in_.slots[kStepIndexSlot] = static_cast<double>(steps_);
  in_.work += 4;
  const auto& watches = script_.watches;
  const bool jumps_at_events = script_.sde && !script_.events.empty() && steps_ > 0;
  if (jumps_at_events) {
    before_events_.resize(watches.size());
    for (std::size_t i = 0; i < watches.size(); ++i) {
      if (watches[i].kind != Watch::Kind::Integral) continue;
      attempt(in_.memories[i], [&] { before_events_[i] = in_.evaluate(*watches[i].value); });
    }
  }
  fire_events();
  check_state();
  for (std::size_t i = 0; i < watches.size(); ++i) {
    attempt(in_.memories[i],
            [&] { follow(watches[i], in_.memories[i], jumps_at_events ? &before_events_[i] : nullptr); });
  }
  read_outputs(point_.t + slack());
}

void PathRunner::fire_events() {
  constexpr int kMaxFirings = 1000;
  const double since = std::exchange(events_done_until_, point_.t + slack());
  const auto is_met = [&](const Node& when) {
    return is_true((script_.network ? in_.evaluate_undisturbed(when) : in_.evaluate(when)).number());
  };
  int firings = 0;
  for (int pass = 0, before = -1; firings > before; ++pass) {
    before = firings;
    std::vector<const Trigger*> due;
    for (std::size_t i = 0; i < script_.events.size() && !in_.stopped; ++i) {
      const Trigger& event = script_.events[i];
      const bool holds =
          event.when ? is_met(*event.when) : pass == 0 && event.schedule.after(since) <= events_done_until_;
      if (holds && !was_true_[i]) due.push_back(&event);
      was_true_[i] = holds && event.when;
    }
    for (const Trigger* event : due) {
      if (in_.stopped) return;
      if (++firings > kMaxFirings) throw PathFailure("events have fired more than 1000 times at one instant");
      in_.run(*event->body);
      if (script_.network) NetworkStepper(script_, in_).check_species();
    }
  }
}

void PathRunner::check_state() {
  if (in_.guide) in_.guide->reach(point_.t);
  for (const Variable& variable : script_.variables) {
    if (!variable.is_state) continue;
    Value& value = in_.slots[variable.slot];
    for (const double x : value.elements()) {
      if (std::isnan(x)) throw PathFailure("the state '" + variable.name + "' is not a number");
    }
    if (in_.guide) in_.guide->show(variable, value);
  }
}

void PathRunner::follow(const Watch& watch, Memory& memory, const Value* before_events) {
  std::optional<Value>& seen = memory.value;
  if (watch.kind == Watch::Kind::At && (seen || watch.time > point_.t + slack())) return;
  if (watch.kind == Watch::Kind::Mean && (steps_ == 0 || script_.network)) return;
  if (watch.kind == Watch::Kind::Integral && script_.network && seen) return;
  const Value now = in_.evaluate(*watch.value);
  const auto update = [&](double at_first, const auto& f) { seen = elementwise(seen.value_or(at_first), now, f); };
  switch (watch.kind) {
    case Watch::Kind::At:
      seen = now;
      break;
    case Watch::Kind::Max:
      update(-kInfinity, greatest);
      break;
    case Watch::Kind::Min:
      update(kInfinity, least);
      break;
    case Watch::Kind::Ever:
      update(0, [](double ever, double holds) { return is_true(holds) || ever != 0; });
      break;
    case Watch::Kind::FirstTime:
      update(kInfinity, [&](double first, double holds) { return is_true(holds) ? std::min(first, point_.t) : first; });
      break;
    case Watch::Kind::Mean:
      update(0, std::plus<>());
      break;
    case Watch::Kind::Integral: {
      const Value& right = !script_.sde ? memory.last : before_events ? *before_events : now;
      seen = tabulate(
          now, [&](std::size_t i) { return seen ? (*seen)[i] + (memory.last[i] + right[i]) / 2 * point_.dt : 0; });
      memory.last = now;
    }
  }
}

void PathRunner::read_outputs(double until) {
  const auto& readings = script_.readings;
  for (; readings_done_ < readings.size() && readings[readings_done_].time <= until; ++readings_done_) {
    const Reading& reading = readings[readings_done_];
    if (reading.given && !is_true(in_.evaluate(*reading.given).number())) continue;
    const Value value = in_.evaluate(*reading.value);
    for (std::size_t i = 0; const int first : map_.first[reading.output]) {
      const double x = value[i++];
      if (!std::isfinite(x)) throw PathFailure("an output is not a finite number", reading.value->at);
      columns_[first + reading.place] = x;
    }
  }
}

}  // namespace mcsim::reference
