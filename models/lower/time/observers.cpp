#include "models/lower/time/observers.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "models/lower/language/expression.hpp"
#include "models/lower/lowering.hpp"

namespace mcsim {

using ir::Value;

namespace {

/// Gathers what is needed to set up one observer.
struct Watch {
  const Expr& call;
  Context context;
  Observer& observer;

  Lowering& lowering() const { return *context.lowering; }
  PathParts& parts() const { return lowering().parts; }

  /// Returns the call's context with another clock.
  Context at(const std::shared_ptr<const Clock>& clock) const {
    Context then = context;
    then.clock = clock;
    then.observers = std::make_shared<ObserverCursor>(ObserverCursor{&observer.nested});
    return then;
  }

  /// Adds statements to a part of the path.
  void during(PathPart& stage, const std::function<void(const Context&)>& emit) const {
    ir::Builder& builder = lowering().builder;
    builder.in_path(stage.block, [&] {
      if (!observer.fault) return emit(at(stage.clock));
      emit_deferring_failures(builder.capture([&] { emit(at(stage.clock)); }));
    });
  }

  void emit_deferring_failures(ir::Block block) const {
    ir::Builder& builder = lowering().builder;
    for (ir::Statement& s : block) {
      // A failure inside a loop is not deferred, since it may be all that ends the loop.
      if (s.kind == ir::Statement::Kind::If) {
        for (ir::Block* side : {&s.body, &s.otherwise})
          *side = builder.capture([&] { emit_deferring_failures(std::move(*side)); });
      }
      if (s.kind != ir::Statement::Kind::Fail || builder.program().origins[s.origin].message == WorkLimit::kMessage) {
        builder.emit(std::move(s));
        continue;
      }
      const Value earlier = builder.get(*observer.fault);
      builder.set(*observer.fault, select(Value(&builder, s.operands[0]) & (earlier < 0),
                                          static_cast<double>(observer.faults->size()), earlier));
      observer.faults->push_back(builder.program().origins[s.origin]);
    }
  }

  /// Emits the statements both at the start and after each step.
  void throughout(const std::function<void(const Context&, bool first)>& emit) const {
    during(parts().start_observers, [&](const Context& now) { emit(now, true); });
    during(parts().step_observers, [&](const Context& now) { emit(now, false); });
  }

  Tensor argument(const Context& now) const { return lower_expression(call.args[0], now); }
};

using Reader = std::function<Tensor(const Context&)>;

Reader reader_of(const Place& place) {
  return [place](const Context&) { return place.read(); };
}

/// Keeps op(op(x0, x1), x2) and so on, over the values that `value` gives at each point.
Reader running(const Watch& watch, ir::Op op, const std::function<Tensor(const Context&, bool first)>& value) {
  Place so_far;
  watch.throughout([&](const Context& now, bool first) {
    const Tensor x = value(now, first);
    if (first) so_far = Place(now.builder(), x.shape());
    so_far.write(first ? x : elementwise(now.builder(), {so_far.read(), x}, [op](const auto& pair) {
      return compute(op, pair);
    }));
  });
  return reader_of(so_far);
}

Tensor truth_of(const Tensor& x, ir::Builder& builder) {
  return elementwise(builder, {x}, [&builder](const auto& value) { return truth(builder, value[0]); });
}

Reader watch_extreme(const Watch& watch) {
  return running(watch, watch.call.name == "path_max" ? ir::Op::Max : ir::Op::Min,
                 [&](const Context& now, bool) { return watch.argument(now); });
}

Reader watch_ever(const Watch& watch) {
  return running(watch, ir::Op::Max,
                 [&](const Context& now, bool) { return truth_of(watch.argument(now), now.builder()); });
}

/// Keeps the least of the times at which the condition holds, with the other times counted as infinite.
Reader watch_first_time(const Watch& watch) {
  constexpr double kNever = __builtin_inf();
  const Reader first = running(watch, ir::Op::Min, [&](const Context& now, bool) {
    return elementwise(now.builder(), {truth_of(watch.argument(now), now.builder()), now.clock->t()},
                       [](const auto& x) { return select(x[0], x[1], kNever); });
  });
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

Place zeroed(const Watch& watch, Shape shape) {
  Place place(watch.lowering().builder, shape);
  watch.during(watch.parts().start_observers, [&](const Context&) { place.write(Value(0)); });
  return place;
}

/// Emits the mean of the argument over the clock's interval, on the state that held there. If the argument depends on
/// t, Gauss-Legendre's rule with three nodes is used, on pieces that are short beside the whole path.
Tensor mean_over_interval(const Watch& watch, const Context& interval) {
  Lowering& lowering = watch.lowering();
  const bool moves = lowering.names.reached_by(watch.call.args[0]).contains("t") && lowering.names.find("t") == nullptr;
  if (!moves) return watch.argument(interval);
  constexpr double kPiecesInPath = 256;
  constexpr double kNode = 0.3872983346207417;  // This is sqrt(15) / 10.
  ir::Builder& builder = lowering.builder;
  const Timeline& timeline = *lowering.timeline;
  const Value from = interval.clock->t();
  const Value length = interval.clock->dt();
  const Value span = timeline.end() ? builder.parameter(*timeline.end() - timeline.start())
                                    : from + length - builder.parameter(timeline.start());
  const Value pieces = whole_add(safe_index(floor(length / span * kPiecesInPath), 2 * kPiecesInPath), 1);
  Place sum;
  ir::Block loop = builder.capture([&] {
    builder.loop(pieces, [&](Value piece, ir::Label) {
      for (const double offset : {0.0, -kNode, kNode}) {
        const double weight = offset == 0 ? 8.0 / 18 : 5.0 / 18;
        Clock node = *interval.clock;
        node.t = [time = fma(piece + (0.5 + offset), length / pieces, from)] { return time; };
        const Tensor x = watch.argument(watch.at(std::make_shared<Clock>(node)));
        if (offset == 0) sum = Place(builder, x.shape());
        sum.write(elementwise(builder, {x, weight / pieces, sum.read()},
                              [](const auto& v) { return fma(v[0], v[1], v[2]); }));
      }
    });
  });
  sum.write(Value(0));
  builder.append(std::move(loop));
  return sum.read();
}

/// Keeps the integral for reactions, whose state is constant between steps.
Place held_integral(const Watch& watch) {
  Place area;
  watch.during(watch.parts().over_interval, [&](const Context& interval) {
    const Tensor x = mean_over_interval(watch, interval);
    area = zeroed(watch, x.shape());
    area.write(elementwise(interval.builder(), {x, interval.clock->dt(), area.read()},
                           [](const auto& v) { return fma(v[0], v[1], v[2]); }));
  });
  return area;
}

Reader watch_time_average(const Watch& watch) {
  return [watch, area = held_integral(watch)](const Context& reader) {
    ir::Builder& builder = reader.builder();
    const Value elapsed = reader.clock->t() - builder.parameter(watch.lowering().timeline->start());
    return choose(
        builder, elapsed > 0, [&] { return apply_operator(builder, Operator::Divide, area.read(), elapsed); },
        [&] { return watch.argument(watch.at(reader.clock).guarded()); });
  };
}

Reader watch_mean(const Watch& watch) {
  if (!watch.lowering().grid) return watch_time_average(watch);
  Place sum;
  watch.during(watch.parts().step_observers, [&](const Context& now) {
    const Tensor x = watch.argument(now);
    sum = zeroed(watch, x.shape());
    sum.write(apply_operator(now.builder(), Operator::Add, sum.read(), x));
  });
  return [watch, sum](const Context& reader) {
    const Value steps = reader.clock->index();
    const auto mean = [&] { return apply_operator(reader.builder(), Operator::Divide, sum.read(), steps); };
    // A count that is uniform but not a literal is that of a whole grid, which has at least one step, so it needs no
    // test.
    if (steps.is_uniform() && !steps.is_literal()) return mean();
    return choose(reader.builder(), steps > 0, mean, [&] { return watch.argument(watch.at(reader.clock).guarded()); });
  };
}

Reader watch_integral(const Watch& watch) {
  Lowering& lowering = watch.lowering();
  if (!lowering.grid) return reader_of(held_integral(watch));
  ir::Builder& builder = lowering.builder;
  const bool trapezoids = !lowering.model.sde.empty();
  Place left;
  Place area;
  // An event takes no time, so a trapezoid ends on the value before it.
  const auto add = [&](const Tensor& right) {
    const Value dt = lowering.grid->dt(builder.step_index());
    area.write(elementwise(builder, {left.read(), right, area.read()}, [=](const auto& x) {
      return trapezoids ? fma(x[0] + x[1], dt / 2, x[2]) : fma(x[0], dt, x[2]);
    }));
  };
  const bool apart = trapezoids && !lowering.model.events.empty();
  watch.throughout([&](const Context& now, bool first) {
    const Tensor x = watch.argument(now).stored(builder);
    if (first) {
      left = Place(builder, x.shape());
      area = zeroed(watch, x.shape());
    } else if (!apart) {
      add(x);
    }
    left.write(x);
  });
  if (apart) watch.during(watch.parts().before_events, [&](const Context& now) { add(watch.argument(now)); });
  return reader_of(area);
}

Reader watch_at_time(const Watch& watch, double time) {
  ir::Builder& builder = watch.lowering().builder;
  const Value point = builder.parameter(watch.lowering().timeline->mark(time, watch.call.args[1].at));
  Place kept;
  watch.throughout([&](const Context& now, bool first) {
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

Reader watch_at(const Watch& watch) {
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

Reader watch_crossing(const Watch& watch) {
  Lowering& lowering = watch.lowering();
  ir::Builder& builder = lowering.builder;
  const Expr& subject = watch.call.args[0];
  const Expr& name = subject.kind == Expr::Kind::Index ? subject.args[0] : subject;
  const auto moves_it = [&](const Definition& equation) { return equation.name == name.name; };
  if (name.kind != Expr::Kind::Name || std::ranges::none_of(lowering.model.sde, moves_it)) {
    throw InputError(subject.at, fmt::format("{}() follows a state that has an equation under sde", watch.call.name),
                     "transform the level instead of the state; ever(condition) looks at the steps' ends only");
  }
  const int state = lowering.names.find(name.name)->index;
  const bool above = watch.call.name == "crossed_above";
  const Place& now_place = lowering.globals.state(state);
  auto bridge = lowering.bridges.find({state, above});
  if (bridge == lowering.bridges.end())
    bridge = lowering.bridges.emplace(std::pair{state, above}, Place(builder, now_place.shape())).first;

  return running(watch, ir::Op::Max, [&](const Context& now, bool first) {
    Context seen = now;
    if (!first) {
      const Tensor furthest = elementwise(builder, {now_place.read(), bridge->second.read()}, [above](const auto& x) {
        return compute(above ? ir::Op::Max : ir::Op::Min, x);
      });
      seen.state = std::make_shared<TensorMap>(TensorMap{{name.name, furthest.stored(builder)}});
    }
    const Tensor x = watch.argument(seen);
    return apply_operator(builder, above ? Operator::GreaterEqual : Operator::LessEqual, x,
                          lower_expression(watch.call.args[1], now));
  });
}

struct PathFunction {
  std::size_t arguments;
  Reader (*watch)(const Watch&);
};

const std::map<std::string, PathFunction>& path_functions() {
  static const std::map<std::string, PathFunction> kTable{{"at", {2, watch_at}},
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
  observer.read = path_functions().at(call.name).watch({call, context, observer});
}

}  // namespace mcsim
