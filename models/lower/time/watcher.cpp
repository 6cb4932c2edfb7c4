#include "models/lower/time/watcher.hpp"

#include "models/lower/language/expression.hpp"

namespace mcsim {

using ir::Value;

namespace {

void emit_deferring_failures(ir::Builder& builder, const Observer& observer, ir::Block block) {
  for (ir::Statement& s : block) {
    // A failure inside a loop is not deferred, since it may be all that ends the loop.
    if (s.kind == ir::Statement::Kind::If) {
      for (ir::Block* side : {&s.body, &s.otherwise}) {
        *side = builder.capture([&] { emit_deferring_failures(builder, observer, std::move(*side)); });
      }
    }
    if (s.kind != ir::Statement::Kind::Fail || builder.program().origins[s.origin].message == WorkLimit::kMessage) {
      builder.emit(std::move(s));
      continue;
    }
    const Value earlier = builder.get(observer.fault.value());
    builder.set(observer.fault.value(), select(Value(&builder, s.operands[0]) & (earlier < 0),
                                               static_cast<double>(observer.faults->size()), earlier));
    observer.faults->push_back(builder.program().origins[s.origin]);
  }
}

}  // namespace

Tensor Watcher::argument(const Context& now) const { return lower_expression(call.args[0], now); }

Context Watcher::at(const std::shared_ptr<const Clock>& clock) const {
  Context then = context;
  then.clock = clock;
  then.observers = std::make_shared<ObserverCursor>(ObserverCursor{.list = &observer.nested, .is_nested = true});
  return then;
}

void Watcher::during(PathPart& stage, const std::function<void(const Context&)>& emit) const {
  ir::Builder& builder = lowering().builder;
  builder.in_path(stage.block, [&] {
    if (!observer.fault) return emit(at(stage.clock));
    emit_deferring_failures(builder, observer, builder.capture([&] { emit(at(stage.clock)); }));
  });
}

void Watcher::throughout(Looks looks, const std::function<void(const Context&, bool first)>& emit) const {
  during(parts().start_observers, [&](const Context& now) { emit(now, true); });
  during(parts().step_observers, [&](const Context& now) {
    const Value is_looking = looks == Looks::AtDates ? lowering().piece->ends_at_date() : 1.0;
    is_looking.is(1) ? emit(now, false) : now.builder().branch(is_looking, [&] { emit(now.guarded(), false); });
  });
}

bool Watcher::sees_only_ends_of_pieces() const {
  Lowering& own = lowering();
  NameSet running;
  for (const std::string& name : path_function_names()) {
    if (name != "at") running.insert(name + "(");
  }
  if (!own.uses_solver || !own.names.reaches_any(call.args[0], running)) return false;
  own.needs_short_pieces = true;
  own.note_step_error(2);
  return true;
}

void Watcher::follow_switches(const Gauge& gauge) const {
  Lowering& own = lowering();
  if (!has_equations(own.model) || !reads_time(own.names, call)) return;
  // The output that owns the observer may be gone when the step is lowered.
  own.time_readers.emplace_back([watcher = *this, gauge, kept = observer.shared_from_this()](const auto& clock) {
    return std::vector{gauge(watcher.at(clock))};
  });
}

}  // namespace mcsim
