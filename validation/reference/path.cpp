#include "validation/reference/path.hpp"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <optional>

#include "validation/reference/events.hpp"
#include "validation/reference/flow.hpp"
#include "validation/reference/jumps.hpp"
#include "validation/reference/learners.hpp"
#include "validation/reference/network.hpp"
#include "validation/reference/population.hpp"
#include "validation/reference/sde.hpp"
#include "validation/reference/switches.hpp"
#include "validation/reference/watching.hpp"

namespace mcsim::reference {

/// Holds what lasts for one path only.
class PathRunner::Walk {
 public:
  explicit Walk(PathRunner& runner)
      : runner_(runner),
        script_(runner.script_),
        grid_(script_.grid),
        in_(runner.in_),
        now_{grid_.first().t, slack_at(grid_.first().t)},
        population_(script_, in_),
        events_(script_, in_, population_, now_),
        watcher_(script_, in_),
        learners_(script_, in_, events_, watcher_),
        last_date_(now_.t) {}

  void run() {
    population_.settle();
    script_.solver ? run_solver() : script_.steps_by_firings() ? run_network() : run_grid();
    learners_.settle_means();
    read_outputs(kInfinity);
    if (runner_.map_.weight >= 0) read_weight();
  }

 private:
  double slack_at(double t) const {
    return script_.solver ? grid_.fine_slack(t) : script_.steps_by_firings() ? network_slack(t) : grid_.slack();
  }

  void run_network() {
    NetworkStepper stepper(script_, in_, population_, events_);
    arrive(true);
    // The engine may take a step to learn that nothing is left; it must not let time pass in it.
    while (!in_.stopped && (!stepper.has_ended() || (in_.guide && in_.guide->has_another_step()))) {
      in_.count_step();
      const double to = stepper.plan();
      if (to > now_.t) watcher_.hold(now_.t, to);
      now_ = {to, slack_at(to)};
      in_.set_time(to);
      const bool completes = now_.has_come(population_.next_due());
      index_ = runner_.steps_ += stepper.fire() || completes ? 1 : 0;
      arrive(true);
    }
  }

  void run_solver() {
    Flow flow(script_, in_, events_);
    arrive(true);
    for (Grid::Point point = grid_.first(); !in_.stopped && !grid_.is_last(point);) {
      point = grid_.next(point);
      in_.count_step();
      ++runner_.steps_;
      while (!in_.stopped && now_.t < point.t) flow_towards(flow, point);
    }
    if (flow.has_slid())
      runner_.doubt_ = "events hold the state on a boundary, which the reference follows only roughly";
  }

  /// Takes one of the solver's steps.
  void flow_towards(Flow& flow, const Grid::Point& goal) {
    const double due = events_.next_due();
    const double to = flow.plan(now_.t, due < goal.t - slack_at(goal.t) ? due : goal.t);
    watcher_.follow(now_.t, to, flow.looks_within(now_.t, to), [&](double t) { flow.stand_at(t); });
    flow.stand_at(to);
    const bool has_arrived = to == goal.t;
    now_ = {to, has_arrived ? grid_.slack(to) : slack_at(to), has_arrived && goal.is_date};
    if (now_.is_date) pass_date();
    arrive(has_arrived);
  }

  void run_grid() {
    if (script_.sde) {
      stepper_.emplace(*script_.sde, in_);
      jumps_.emplace(*script_.sde, in_);
    }
    if (script_.network) firings_.emplace(*script_.network, in_, population_);
    arrive(true);
    for (Grid::Point point = grid_.first(); !script_.is_static && !in_.stopped && !grid_.is_last(point);) {
      const double from = point.t;
      point = grid_.next(point);
      ++runner_.steps_;
      const double length = point.dt / script_.splits;
      for (int split = 1; split < script_.splits; ++split) go_to({.t = from + split * length, .dt = length}, false);
      go_to({.t = point.t, .dt = length, .is_date = point.is_date}, true);
    }
  }

  /// Takes pieces, each of which ends at a switch in t, at a jump, or at the goal.
  void go_to(const Grid::Point& goal, bool ends_step) {
    for (double left = goal.dt; !in_.stopped; left = goal.t - now_.t) {
      in_.count_step();
      const double length = move(left);
      const bool has_arrived = length >= left - grid_.slack();
      now_.t = has_arrived ? goal.t : now_.t + length;
      now_.is_date = has_arrived && goal.is_date;
      if (now_.is_date) pass_date();
      arrive(has_arrived && ends_step);
      if (has_arrived) return;
    }
  }

  /// Where steps can be cut, t stands a hair inside the piece, so that the piece sees a switch from its own side.
  double hair() const { return script_.cuts_steps ? grid_.hair() : 0; }

  double time_to_switch(double left) {
    if (!script_.cuts_steps) return left;
    if (events_.turns_just_after(now_)) return std::min(left, 2 * hair());
    const double due = std::min(events_.next_due(), population_.next_due());
    const double length = next_switch(in_, script_.switching, now_.t + hair(), std::min(now_.t + left, due)) - now_.t;
    return length > left - grid_.slack() ? left : length;
  }

  /// Moves the state over one piece, and gives its length.
  double move(double left) {
    const double smooth = time_to_switch(left);
    in_.set_time(now_.t + hair(), script_.cuts_steps ? 0 : grid_.slack());
    const double wait = std::min(jumps_ ? jumps_->wait() : kInfinity, firings_ ? firings_->wait() : kInfinity);
    double length = std::min(smooth, wait);
    if (in_.guide && script_.piece_site >= 0) {
      length = std::clamp(in_.guided(script_.piece_site, smooth), 0.0, left + grid_.slack());
    }
    watcher_.begin_piece();
    stepper_ ? stepper_->step(now_.t, length, hair()) : run_step(now_.t, length);
    in_.slots[kDtSlot] = grid_.nominal_step();
    in_.set_time(now_.t + length - hair());
    watcher_.end_piece(length);
    const std::optional<Jump> jump = jumps_ ? jumps_->pass(length) : std::nullopt;
    if (jump && stepper_) {
      watcher_.glance(now_.t + length);
      stepper_->jump(*jump);
      watcher_.glance(now_.t + length);
    }
    const std::optional<Vector> fired = firings_ ? firings_->pass(length) : std::nullopt;
    if (fired) {
      watcher_.glance(now_.t + length);
      in_.set_time(now_.t + length);
      population_.fire(*fired);
      watcher_.glance(now_.t + length);
    }
    runner_.was_cut_elsewhere_ |= !jump && !fired && std::abs(length - smooth) > 1e-6 * grid_.nominal_step();
    return length;
  }

  void run_step(double t, double dt) {
    if (!script_.step) return;
    in_.set_time(t, grid_.slack(t));
    in_.slots[kDtSlot] = dt;
    events_.run_statements(*script_.step);
  }

  void pass_date() {
    if (script_.has_equations() && script_.step) {
      run_step(now_.t, grid_.has_even_dates() ? grid_.nominal_step() : now_.t - last_date_);
      watcher_.glance(now_.t);
    }
    last_date_ = now_.t;
    ++index_;
  }

  /// Whatever the dynamics, the events come first, then the decisions, the path functions, and then the series.
  void arrive(bool ends_step) {
    in_.set_time(now_.t, script_.steps_by_firings() ? 0 : now_.slack);
    in_.slots[kDtSlot] = grid_.nominal_step();
    in_.slots[kStepIndexSlot] = static_cast<double>(index_);
    in_.work += 4;
    if (!in_.stopped) population_.complete_until(now_.horizon());
    learners_.update_means(Mean::Turn::BeforeEvents, now_);
    if (!script_.events.empty()) events_.fire(now_);
    learners_.update_means(Mean::Turn::BeforeDecisions, now_);
    learners_.decide(now_);
    learners_.update_means(Mean::Turn::Last, now_);
    if (ends_step || in_.stopped) check_state();
    watcher_.look(now_);
    if (ends_step) read_outputs(now_.t + now_.slack);
  }

  void check_state() {
    if (in_.guide) in_.guide->reach(now_.t);
    for (const Variable& variable : script_.variables) {
      if (!variable.is_state) continue;
      Value& value = in_.slots[variable.slot];
      for (const double x : value.elements()) {
        if (std::isnan(x)) throw PathFailure("the state '" + variable.name + "' is not a number");
      }
      if (in_.guide) in_.guide->show(variable, value);
    }
  }

  void read_outputs(double until) {
    const auto& readings = script_.readings;
    const Interpreter::Standstill still(in_);
    for (; readings_done_ < readings.size() && readings[readings_done_].time <= until; ++readings_done_) {
      const Reading& reading = readings[readings_done_];
      if (reading.given && !is_true(in_.evaluate(*reading.given).number())) continue;
      const Value value = in_.evaluate(*reading.value);
      for (std::size_t i = 0; const int first : runner_.map_.first[reading.output]) {
        const double x = value[i++];
        if (!std::isfinite(x)) throw PathFailure("an output is not a finite number", reading.value->at);
        runner_.columns_[first + reading.place] = x;
      }
      if (reading.parts) read_parts(reading);
    }
  }

  void read_parts(const Reading& reading) {
    const Value parts = in_.evaluate(*reading.parts);
    for (int column = runner_.map_.first_part[reading.output]; const double x : parts.elements()) {
      if (!std::isfinite(x)) throw PathFailure("a contribution is not a finite number", reading.parts->at);
      runner_.columns_[column++] = x;
    }
  }

  void read_weight() {
    const Interpreter::Standstill still(in_);
    const double weight = script_.weight ? in_.evaluate(*script_.weight).number() : 1;
    if (!(weight >= 0) || std::isinf(weight))
      throw PathFailure("a path's weight must be finite and not below 0", script_.weight->at);
    runner_.columns_[runner_.map_.weight] = weight;
  }

  PathRunner& runner_;
  const Script& script_;
  const Grid& grid_;
  Interpreter& in_;
  Instant now_;
  Population population_;
  EventRunner events_;
  Watcher watcher_;
  LearnerRunner learners_;
  std::optional<SdeStepper> stepper_;
  std::optional<JumpClocks> jumps_;
  std::optional<FiringClock> firings_;
  double last_date_;
  std::uint64_t index_ = 0;  ///< This is step_index, which counts the dates passed or a network's firings.
  std::size_t readings_done_ = 0;
};

const Vector& PathRunner::run() {
  steps_ = 0;
  columns_.assign(map_.count, std::nan(""));
  in_.start_path();
  in_.work += 10 + 3 * columns_.size();
  doubt_.clear();
  try {
    Walk(*this).run();
  } catch (const SolverFailure& failure) {
    doubt_ = std::string("in the reference, ") + failure.what();
    throw;
  }
  return columns_;
}

}  // namespace mcsim::reference
