#include "models/lower/time/peaks.hpp"

#include <algorithm>

#include "models/distributions/distributions.hpp"
#include "models/lower/language/expression.hpp"
#include "models/lower/sde/bridge.hpp"
#include "models/lower/time/between_firings.hpp"

namespace mcsim {

using ir::Value;

namespace {

/// A watch on one state of the sde, from one side: path_max(X), or X > level, where the level does not flow.
struct Subject {
  const Expr* state = nullptr;  ///< It is the state's name, or an element of it.
  const Expr* level = nullptr;  ///< It is null for an extreme.
  double sign = 1;              ///< It is -1 where the state is watched for going down.
  std::size_t equation = 0;
};

std::optional<Subject> subject_of(Lowering& lowering, const Expr& state, const Expr* level, double sign) {
  const Expr& name = state.kind == Expr::Kind::Index ? state.args[0] : state;
  const std::vector<Definition>& equations = lowering.model.sde;
  const auto equation = std::ranges::find(equations, name.name, &Definition::name);
  if (name.kind != Expr::Kind::Name || equation == equations.end()) return {};
  if (level != nullptr && reads_any(lowering.names, *level, lowering.sde->flowing())) return {};
  return Subject{&state, level, sign, static_cast<std::size_t>(equation - equations.begin())};
}

bool is_crossing(const Expr& call) { return call.name.starts_with("crossed_"); }

std::optional<Subject> subject_of_condition(Lowering& lowering, const Expr& call) {
  const Expr& condition = call.args[0];
  if (is_crossing(call)) return subject_of(lowering, condition, &call.args[1], call.name == "crossed_above" ? 1 : -1);
  if (condition.kind != Expr::Kind::Compare || condition.ops.size() != 1) return {};
  const Operator op = condition.ops[0];
  if (op == Operator::Equal || op == Operator::NotEqual) return {};
  const double sign = op == Operator::Greater || op == Operator::GreaterEqual ? 1 : -1;
  const Expr &left = condition.args[0], &right = condition.args[1];
  const std::optional<Subject> on_left = subject_of(lowering, left, &right, sign);
  return on_left ? on_left : subject_of(lowering, right, &left, -sign);
}

/// The logarithm of a geometric state is a Brownian motion. An event's bridge is of the state itself, and the others
/// must then agree with it.
bool is_watched_in_logs(Lowering& lowering, const std::optional<Subject>& subject) {
  if (!subject || !lowering.sde->chooses_steps()) return false;
  const bool has_watched_event = std::ranges::any_of(lowering.model.events, [&](const Event& event) {
    return event.when && reads_any(lowering.names, *event.when, lowering.sde->flowing());
  });
  const EquationForm form = lowering.sde->traits(subject->equation).form;
  return !has_watched_event && (form == EquationForm::Geometric || form == EquationForm::Growth);
}

// This logarithm is shifted to be 0 at about the least double, and mirrored below 0, so that it rises everywhere.
constexpr double kLogShift = 708;
Value signed_log(Value x) { return compute(ir::Op::Sign, {x}) * pos(log(abs(x)) + kLogShift); }
Value signed_exp(Value x) { return compute(ir::Op::Sign, {x}) * exp(abs(x) - kLogShift); }

/// A bridge is exact for one side of one Brownian motion, against a level that stands still.
void note_bridge_error(const Watcher& watcher, const std::optional<Subject>& subject, bool in_logs) {
  Lowering& lowering = watcher.lowering();
  const SdeSystem& system = *lowering.sde;
  if (!reads_any(lowering.names, watcher.call, system.flowing())) return;
  const double order = system.factors() > 0 ? 1 : 2;
  if (!subject || !system.zeros()[subject->equation].is_scalar()) {
    lowering.watched_sides.emplace(&watcher.call, lowering.watched_sides.size());
    return lowering.note_step_error(order);
  }
  const EquationTraits& traits = system.traits(subject->equation);
  const bool is_brownian = traits.form == EquationForm::Constant || (in_logs && traits.form == EquationForm::Geometric);
  if (traits.has_noise) lowering.watched_sides.emplace(&traits, subject->sign);
  const bool is_timed = traits.has_noise && watcher.call.name == "first_time";
  if (!is_brownian || is_timed || lowering.watched_sides.size() > 1) lowering.note_step_error(order);
}

void bridge_each_piece(const Watcher& watcher, const Gauge& gauge, const PeakHandler& handler) {
  Lowering& lowering = watcher.lowering();
  ir::Builder& builder = lowering.builder;
  watcher.follow_switches(gauge);
  std::optional<GaugeBridge> bridge;
  watcher.during(watcher.parts().piece_start,
                 [&](const Context& start) { bridge.emplace(*lowering.sde, gauge, start); });
  watcher.during(watcher.parts().piece_end, [&](const Context& end) {
    Tensor value;
    without_failures(builder, [&] { value = gauge(end).stored(builder); });
    for_each_element(builder, value.shape(), [&](Value row, Value column) {
      const GaugeBridge::Element element = bridge->element(row, column, value.at(row, column));
      const Value level = handler.level(row, column);
      bridge->if_above(element, level, [&](Value peak) {
        handler.on_peak(row, column, peak, [&] {
          return fma(bridge->share_at_passage(element, level), lowering.piece->length(), lowering.piece->start());
        });
      });
    });
  });
}

void follow(const Watcher& watcher, const Gauge& gauge, const PeakHandler& handler) {
  if (watcher.lowering().sde != nullptr) return bridge_each_piece(watcher, gauge, handler);
  if (watcher.sees_only_ends_of_pieces()) return;
  watcher.during(watcher.parts().over_interval, [&](const Context& interval) {
    find_peaks_between_firings(gauge, watcher, *interval.clock, handler);
  });
}

/// An argument that draws has no path between the points.
bool draws(const Watcher& watcher) {
  return std::ranges::any_of(distribution_names(), [&](const std::string& name) {
    return watcher.lowering().names.reached_by(watcher.call.args[0]).contains(name + "(");
  });
}

}  // namespace

void watch_extreme_between_points(const Watcher& watcher, double sign, const PeakHandler& handler) {
  Lowering& lowering = watcher.lowering();
  if (draws(watcher)) return;
  const bool has_sde = lowering.sde != nullptr;
  const auto subject = has_sde ? subject_of(lowering, watcher.call.args[0], nullptr, sign) : std::nullopt;
  const bool in_logs = is_watched_in_logs(lowering, subject);
  if (has_sde) note_bridge_error(watcher, subject, in_logs);
  const Gauge gauge = [=](const Context& now) {
    return elementwise(now.builder(), {watcher.argument(now)},
                       [=](const auto& x) { return sign * (in_logs ? signed_log(x[0]) : x[0]); });
  };
  if (!in_logs) return follow(watcher, gauge, handler);

  // The highest peak so far is kept in logarithms too, which spares most steps a conversion.
  Place highest;
  watcher.during(watcher.parts().start_observers, [&](const Context& start) {
    const Tensor first = gauge(start);
    (highest = Place(start.builder(), first.shape())).write(first);
  });
  follow(watcher, gauge,
         {[&](Value row, Value column) { return highest.at(row, column); },
          [&](Value row, Value column, Value peak, const auto& time) {
            highest.set(row, column, peak);
            handler.on_peak(row, column, signed_exp(peak), time);
          }});
}

void watch_condition_between_points(const Watcher& watcher, const PeakHandler& handler) {
  Lowering& lowering = watcher.lowering();
  const Expr& call = watcher.call;
  if (draws(watcher)) return;
  if (lowering.sde == nullptr) {
    NameSet moving = lowering.flowing;
    moving.insert("t");
    const Gauge gauge = [&](const Context& now) {
      if (!is_crossing(call)) return margin_of(call.args[0], moving, now);
      const Tensor state = watcher.argument(now);
      return elementwise(
          now.builder(), {state, lower_expression(call.args[1], now)},
          [is_above = call.name == "crossed_above"](const auto& x) { return is_above ? x[0] - x[1] : x[1] - x[0]; });
    };
    // This refuses a test for equality with a state that moves.
    if (lowering.uses_solver && !is_crossing(call)) has_margin(lowering, call.args[0], lowering.flowing);
    return follow(watcher, gauge, handler);
  }
  const NameSet& flowing = lowering.sde->flowing();
  const std::optional<Subject> subject = subject_of_condition(lowering, call);
  const bool in_logs = is_watched_in_logs(lowering, subject);
  note_bridge_error(watcher, subject, in_logs);
  if (!in_logs && !is_crossing(call)) {
    if (!has_margin(lowering, call.args[0], flowing)) lowering.note_step_error(lowering.sde->factors() > 0 ? 0.5 : 1);
    return follow(
        watcher, [&call, &flowing](const Context& now) { return margin_of(call.args[0], flowing, now); }, handler);
  }
  const Subject sides =
      subject.value_or(Subject{call.args.data(), &call.args.back(), call.name == "crossed_above" ? 1. : -1.});
  const Gauge gauge = [=](const Context& now) {
    const Tensor state = lower_expression(*sides.state, now);
    return elementwise(now.builder(), {state, lower_expression(*sides.level, now)}, [=](const auto& x) {
      return sides.sign * (in_logs ? signed_log(x[0]) - signed_log(x[1]) : x[0] - x[1]);
    });
  };
  follow(watcher, gauge, handler);
}

}  // namespace mcsim
