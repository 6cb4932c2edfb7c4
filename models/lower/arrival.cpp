#include "models/lower/arrival.hpp"

#include <memory>
#include <utility>

#include "models/lower/language/statements.hpp"
#include "models/lower/lowering.hpp"
#include "models/lower/path.hpp"

namespace mcsim {

using ir::Value;

void run_step(Lowering& lowering, const Clock& clock, bool is_every_time) {
  const Model& model = lowering.model;
  if (!model.step) return;
  Context context = lowering.on_path("step", std::make_shared<Clock>(clock));
  context.every_step = true;
  context.conditional = !is_every_time;
  context.repeated = !has_equations(model) && lowering.piece->can_be_cut();
  lowering.builder.once([&](ir::Label on_stop) { lower_statements(*model.step, context, on_stop); });
}

void arrive(Lowering& lowering, Instant& instant, Value ends_step) {
  ir::Builder& builder = lowering.builder;
  const TimeGrid& grid = lowering.grid.value();
  PathParts& parts = lowering.parts;
  const std::shared_ptr<const Clock> after = parts.step_observers.clock;
  const auto if_so = [&](Value flag, const ir::Builder::Emit& emit) {
    flag.is(1) ? emit() : builder.branch(flag, emit);
  };
  const Value point = whole_add(builder.step_index(), 1);
  const Value is_date = ends_step & grid.is_date(point);
  if_so(is_date, [&] {
    const Model& model = lowering.model;
    if (has_equations(model) && model.step) run_step(lowering, grid.clock_of_date(*after), is_date.is(1));
    grid.pass_date(point);
  });
  builder.append(std::move(parts.before_events.block));
  instant.emit(after, lowering.stopped ? !builder.get(*lowering.stopped) : 1.0);
  if (lowering.options.trace) {
    const Value has_stopped = lowering.stopped ? builder.get(*lowering.stopped) : 0.0;
    if_so(has_stopped | (ends_step & grid.is_shown(point)), [&] { trace_state(lowering, *after); });
  }
  builder.append(std::move(parts.step_observers.block));
  builder.append(std::move(parts.step_records.block));
}

}  // namespace mcsim
