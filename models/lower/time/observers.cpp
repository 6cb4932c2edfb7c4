#include "models/lower/time/observers.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "models/lower/language/expression.hpp"
#include "models/lower/sde/system.hpp"
#include "models/lower/time/between_firings.hpp"
#include "models/lower/time/change.hpp"

namespace mcsim {

using ir::Value;

namespace {

constexpr double kNever = __builtin_inf();

using Reader = std::function<Tensor(const Context&)>;

Reader reader_of(const Place& place) {
  return [place](const Context&) { return place.read(); };
}

Looks looks_of(const Watcher& watch) { return looks_at(watch.lowering(), watch.call.args[0], watch.call.name + "()"); }

/// Keeps op(op(x0, x1), x2) and so on, over the values that `value` gives at each point where the observer looks.
Place running(const Watcher& watch, Looks looks, ir::Op op, const Gauge& value) {
  Place so_far;
  const auto look = [&](const Context& now, bool first) {
    const Tensor x = value(now);
    if (first) so_far = Place(now.builder(), x.shape());
    so_far.write(first ? x : elementwise(now.builder(), {so_far.read(), x}, [op](const auto& pair) {
      return compute(op, pair);
    }));
  };
  watch.throughout(looks, look);
  // A jump, a `step` or the solver may take the path somewhere that an event takes it away from at once.
  const Lowering& lowering = watch.lowering();
  const bool leaps =
      lowering.uses_solver || (lowering.sde != nullptr && (lowering.model.step || !lowering.sde->jumps().empty()));
  if (leaps && looks != Looks::AtDates && (!lowering.model.events.empty() || !lowering.model.decisions.empty()) &&
      reads_any(watch.lowering().names, watch.call.args[0], lowering.moved)) {
    watch.during(watch.parts().before_events, [&](const Context& now) { look(now, false); });
  }
  return so_far;
}

Tensor truth_of(const Tensor& x, ir::Builder& builder) {
  return elementwise(builder, {x}, [&builder](const auto& value) { return truth(builder, value[0]); });
}

Reader watch_extreme(const Watcher& watch) {
  const ir::Op op = watch.call.name == "path_max" ? ir::Op::Max : ir::Op::Min;
  const double sign = op == ir::Op::Max ? 1 : -1;
  const Looks looks = looks_of(watch);
  const Place so_far = running(watch, looks, op, [&](const Context& now) { return watch.argument(now); });
  if (looks != Looks::Always) return reader_of(so_far);
  watch_extreme_between_points(watch, sign,
                               {[&](Value row, Value column) { return sign * so_far.at(row, column); },
                                [&](Value row, Value column, Value peak, const auto&) {
                                  so_far.set(row, column, compute(op, {so_far.at(row, column), sign * peak}));
                                }});
  return reader_of(so_far);
}

Reader watch_for_hit(const Watcher& watch, Looks looks, const Gauge& holds) {
  const Place hit = running(watch, looks, ir::Op::Max, holds);
  if (looks != Looks::Always) return reader_of(hit);
  watch_condition_between_points(watch,
                                 {[&](Value row, Value column) { return select(hit.at(row, column) > 0, kNever, 0); },
                                  [&](Value row, Value column, Value, const auto&) { hit.set(row, column, 1); }});
  return reader_of(hit);
}

Reader watch_ever(const Watcher& watch) {
  return watch_for_hit(watch, looks_of(watch),
                       [&](const Context& now) { return truth_of(watch.argument(now), now.builder()); });
}

/// Keeps the least of the times at which the condition holds, with the other times counted as infinite.
Reader watch_first_time(const Watcher& watch) {
  const Looks looks = looks_of(watch);
  const Place least = running(watch, looks, ir::Op::Min, [&](const Context& now) {
    return elementwise(now.builder(), {truth_of(watch.argument(now), now.builder()), now.clock->t()},
                       [](const auto& x) { return select(x[0], x[1], kNever); });
  });
  if (looks == Looks::Always) {
    watch_condition_between_points(
        watch, {[&](Value row, Value column) { return select(least.at(row, column) < kNever, kNever, 0); },
                [&](Value row, Value column, Value, const auto& time) { least.set(row, column, time()); }});
  }
  const Reader first = reader_of(least);
  return [first, &if_never = watch.call.args[1]](const Context& reader) {
    Tensor time = first(reader);
    if (time.is_scalar()) {
      return choose(
          reader.builder(), time.scalar() < kNever, [&] { return time; },
          [&] { return lower_expression(if_never, reader.guarded()); });
    }
    return elementwise(reader.builder(), {time, lower_expression(if_never, reader)},
                       [](const auto& x) { return select(x[0] < kNever, x[0], x[1]); });
  };
}

Place zeroed(const Watcher& watch, Shape shape) {
  Place place(watch.lowering().builder, shape);
  watch.during(watch.parts().start_observers, [&](const Context&) { place.write(Value(0)); });
  return place;
}

/// Keeps the integral where the state is known all through each step: it is constant, or the solver interpolates it.
Place held_integral(const Watcher& watch) {
  Place area;
  watch.during(watch.parts().over_interval, [&](const Context& interval) {
    const bool moves = watch.lowering().uses_solver || reads_time(watch.lowering().names, watch.call.args[0]);
    const Gauge integrand = [&](const Context& now) { return watch.argument(now); };
    const Tensor x = moves ? integral_between_firings(integrand, watch, *interval.clock) : integrand(interval);
    area = zeroed(watch, x.shape());
    area.write(elementwise(interval.builder(), {x, moves ? 1.0 : interval.clock->dt(), area.read()},
                           [](const auto& v) { return fma(v[0], v[1], v[2]); }));
  });
  return area;
}

/// Tells whether the expression holds a comparison that noise can flip.
bool compares_flowing(Lowering& lowering, const Expr& expr) {
  if (lowering.sde == nullptr) return false;
  bool compares = false;
  lowering.names.search(expr, [&](const Expr& part) {
    if (compares || !reads_any(lowering.names, part, lowering.flowing)) return false;
    compares = part.kind == Expr::Kind::Compare;
    return true;
  });
  return compares && lowering.sde->factors() > 0;
}

/// Keeps the integral on a grid: trapezoids under an sde, and else left sums.
Place integral_over_pieces(const Watcher& watch) {
  Lowering& lowering = watch.lowering();
  ir::Builder& builder = lowering.builder;
  const bool trapezoids = has_equations(lowering.model);
  if (trapezoids && reads_any(lowering.names, watch.call.args[0], lowering.flowing)) lowering.note_step_error(2);
  Place left;
  watch.during(watch.parts().piece_start, [&](const Context& start) {
    const Tensor x = watch.argument(start);
    (left = Place(builder, x.shape())).write(x);
  });
  watch.follow_switches([watch](const Context& now) { return watch.argument(now); });
  Place area = zeroed(watch, left.shape());
  watch.during(watch.parts().piece_end, [&](const Context& end) {
    const Value dt = lowering.piece->length();
    // A jump in the integrand comes at a random time of the piece. At its middle, a time spent above a level would be
    // a multiple of half a step, and so would its quantiles.
    if (trapezoids && lowering.model.run.refines() && compares_flowing(lowering, watch.call.args[0])) {
      const Value share =
          lowering.sites.draw_at("integral.jump", ir::Law::Uniform, builder.step_index(), lowering.piece->number());
      return area.write(elementwise(builder, {left.read(), watch.argument(end), area.read()},
                                    [=](const auto& x) { return fma(fma(share, x[1] - x[0], x[0]), dt, x[2]); }));
    }
    area.write(
        elementwise(builder, {left.read(), trapezoids ? watch.argument(end) : Tensor(), area.read()},
                    [=](const auto& x) { return trapezoids ? fma(x[0] + x[1], dt / 2, x[2]) : fma(x[0], dt, x[2]); }));
  });
  return area;
}

Place integral_of(const Watcher& watch) {
  const Lowering& lowering = watch.lowering();
  const bool is_by_pieces = lowering.uses_solver ? watch.sees_only_ends_of_pieces() : lowering.grid.has_value();
  return is_by_pieces ? integral_over_pieces(watch) : held_integral(watch);
}

Reader watch_time_average(const Watcher& watch) {
  return [watch, area = integral_of(watch)](const Context& reader) {
    ir::Builder& builder = reader.builder();
    const Value elapsed = reader.clock->t() - builder.parameter(watch.lowering().timeline->start());
    return choose(
        builder, elapsed > 0, [&] { return apply_operator(builder, Operator::Divide, area.read(), elapsed); },
        [&] { return watch.argument(watch.at(reader.clock).guarded()); });
  };
}

Reader watch_mean(const Watcher& watch) {
  if (!watch.lowering().grid || !watch.lowering().grid->has_dates()) return watch_time_average(watch);
  Place sum;
  watch.during(watch.parts().step_observers, [&](const Context& now) {
    const auto add = [&](const Context& date) {
      const Tensor x = watch.argument(date);
      sum = zeroed(watch, x.shape());
      sum.write(apply_operator(date.builder(), Operator::Add, sum.read(), x));
    };
    const Value is_date = watch.lowering().piece->ends_at_date();
    is_date.is(1) ? add(now) : now.builder().branch(is_date, [&] { add(now.guarded()); });
  });
  return [watch, sum](const Context& reader) {
    const Value steps = reader.clock->dates();
    const auto mean = [&] { return apply_operator(reader.builder(), Operator::Divide, sum.read(), steps); };
    // A count that is uniform but not a literal is that of a whole grid, which has at least one step, so it needs no
    // test.
    if (steps.is_uniform() && !steps.is_literal()) return mean();
    return choose(reader.builder(), steps > 0, mean, [&] { return watch.argument(watch.at(reader.clock).guarded()); });
  };
}

Reader watch_integral(const Watcher& watch) { return reader_of(integral_of(watch)); }

Reader watch_at_time(const Watcher& watch, double time) {
  ir::Builder& builder = watch.lowering().builder;
  const Value point = builder.parameter(watch.lowering().timeline->mark(time, watch.call.args[1].at));
  Place kept;
  watch.throughout(Looks::AtPoints, [&](const Context& now, bool first) {
    builder.branch(equal(now.clock->position(), point), [&] {
      const Tensor x = watch.argument(now.guarded());
      if (first) kept = zeroed(watch, x.shape());
      kept.write(x);
    });
  });
  // Until that time, and on a path that stopped before it, the value is the latest.
  return [watch, point, kept](const Context& reader) {
    return choose(
        reader.builder(), reader.clock->position() >= point, [&] { return kept.read(); },
        [&] { return watch.argument(watch.at(reader.clock).guarded()); });
  };
}

Reader watch_at(const Watcher& watch) {
  const Expr& when = watch.call.args[1];
  const Tensor times = lower_expression(when, watch.context.without_draws("a time"));
  if (!times.is_uniform() || times.shape().rank == 2) {
    throw InputError(when.at, "the time in at() is a number, or a list, that depends on parameters alone");
  }
  std::vector<Reader> readers;
  for (const double time : times.values(watch.lowering().builder)) readers.push_back(watch_at_time(watch, time));
  if (times.is_scalar()) return readers.front();
  return [readers](const Context& reader) {
    std::vector<Tensor> values;
    values.reserve(readers.size());
    for (const Reader& read : readers) values.push_back(read(reader));
    return stack(reader.builder(), values);
  };
}

Reader watch_crossing(const Watcher& watch) {
  Lowering& lowering = watch.lowering();
  const Expr& subject = watch.call.args[0];
  const Expr& name = subject.kind == Expr::Kind::Index ? subject.args[0] : subject;
  if (name.kind != Expr::Kind::Name || !lowering.moved.contains(name.name) ||
      (!lowering.uses_solver && std::ranges::count(lowering.model.sde, name.name, &Definition::name) == 0)) {
    throw InputError(subject.at, fmt::format("{}() follows a state that has an equation under sde", watch.call.name),
                     "for any other condition, write ever(condition), with watch: always under time");
  }
  const Operator reaches = watch.call.name == "crossed_above" ? Operator::GreaterEqual : Operator::LessEqual;
  return watch_for_hit(watch, Looks::Always, [&](const Context& now) {
    const Tensor x = watch.argument(now);
    return apply_operator(now.builder(), reaches, x, lower_expression(watch.call.args[1], now));
  });
}

struct PathFunction {
  std::size_t arguments;
  Reader (*watch)(const Watcher&);
};

const std::map<std::string, PathFunction>& path_functions() {
  static const std::map<std::string, PathFunction> kTable{{"at", {2, watch_at}},
                                                          {"change", {2, watch_change}},
                                                          {"path_max", {1, watch_extreme}},
                                                          {"path_min", {1, watch_extreme}},
                                                          {"path_mean", {1, watch_mean}},
                                                          {"integral", {1, watch_integral}},
                                                          {"ever", {1, watch_ever}},
                                                          {"first_time", {2, watch_first_time}},
                                                          {"crossed_below", {2, watch_crossing}},
                                                          {"crossed_above", {2, watch_crossing}}};
  return kTable;
}

}  // namespace

const std::vector<std::string>& path_function_names() {
  static const std::vector<std::string> kNames = [] {
    std::vector<std::string> names;
    for (const auto& [name, function] : path_functions()) names.push_back(name);
    return names;
  }();
  return kNames;
}

std::size_t path_function_arguments(const std::string& name) { return path_functions().at(name).arguments; }

void start_observer(Observer& observer, const Expr& call, const Context& context) {
  // Leaps are watched at the ends of their steps, and integrals over them are left sums.
  Lowering& lowering = *context.lowering;
  if (!lowering.grid && lowering.step_order > 0 && call.name != "at" && call.name != "change")
    lowering.note_step_error(1);
  observer.read = path_functions().at(call.name).watch({call, context, observer});
}

}  // namespace mcsim
