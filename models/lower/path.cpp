#include "models/lower/path.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "models/lower/language/expression.hpp"
#include "models/lower/language/statements.hpp"
#include "models/lower/lowering.hpp"
#include "models/lower/outputs/outputs.hpp"
#include "models/lower/reactions/dynamics.hpp"
#include "models/lower/sde/sde.hpp"
#include "models/lower/time/events.hpp"

namespace mcsim {

using ir::Value;

namespace {

/// Where a fault of the dynamics as a whole is shown.
Position dynamics_position(const Model& model) {
  if (model.step && !model.step->empty()) return model.step->front().at;
  if (!model.sde.empty()) return model.sde.front().at;
  if (!model.reactions.empty()) return model.reactions.front().at;
  return model.events.empty() ? model.at : model.events.front().at;
}

void check_time_section(Lowering& lowering) {
  const Model& model = lowering.model;
  const Position at = model.time ? model.time->at : dynamics_position(model);
  if (!model.sde.empty() && !(model.time && (model.time->dt || model.time->steps))) {
    throw InputError(at, "an sde needs a time section with steps or dt", "for example time: {end: 1, steps: 100}");
  }
  if (!lowering.grid->end() && !lowering.stopped) {
    throw InputError(at, "this path would never end: time has no end or steps, and nothing says stop",
                     "add time: {steps: 100}, or a stop");
  }
}

/// The user's own dt hides the built-in one, except in an equation. That is safe only while the two agree, or are not
/// meant to.
void check_own_dt(Lowering& lowering) {
  const Model& model = lowering.model;
  const Names::Entry* own = lowering.names.find("dt");
  if (own == nullptr) return;
  const Position at = model.time ? model.time->at : dynamics_position(model);
  const double step = lowering.grid->nominal_dt();
  const Expr name{.kind = Expr::Kind::Name, .at = at, .name = "dt"};
  const bool is_the_step =
      own->kind == Names::Kind::Parameter && std::abs(constant_number(name, lowering, "dt") - step) <= 1e-9 * step;
  const char* hint =
      "give yours another name, such as h, and write dt: h under time; dt is then each step's own length";
  if (!is_the_step && !model.sde.empty()) {
    throw InputError(
        at, fmt::format("dt is {} here, but in an equation it is the step of this grid, {}", describe(own->kind), step),
        hint);
  }
  const bool others_use_it = std::ranges::any_of(model.parameters, [&](const Parameter& parameter) {
    return lowering.names.reached_by(parameter.value.expr).contains("dt");
  });
  if (is_the_step && !lowering.grid->is_even() && (model.step || others_use_it)) {
    throw InputError(at, fmt::format("dt is a parameter here, but not every step of this grid is {} long", step), hint);
  }
}

void trace_state(Lowering& lowering, const Clock& clock) {
  if (!lowering.options.trace) return;
  trace_elements(lowering.builder, {ir::Probe::Kind::Time, "t"}, clock.t());
  for (std::size_t i = 0; i < lowering.model.state.size(); ++i) {
    trace_elements(lowering.builder, {ir::Probe::Kind::State, lowering.model.state[i].name},
                   lowering.globals.state(static_cast<int>(i)).read());
  }
}

/// Counters are known only once all else is lowered, and are set before it runs.
void prepend(ir::Builder& builder, ir::Block& block, const ir::Builder::Emit& emit) {
  ir::Block rest = std::exchange(block, {});
  builder.in_path(block, [&] {
    emit();
    builder.append(std::move(rest));
  });
}

void lower_grid_step(Lowering& lowering, const std::optional<SdeSystem>& sde, const PathPlan& plan) {
  if (sde) lower_sde_step(*sde, plan.commutativity_probe);
  if (!lowering.model.step) return;
  Context context = lowering.on_path("step", lowering.grid->clock_in_step(sde.has_value()));
  context.every_step = true;
  lowering.builder.once([&](ir::Label on_stop) { lower_statements(*lowering.model.step, context, on_stop); });
}

std::vector<OutputLayout> lower_dynamic_path(Lowering& lowering, const PathPlan& plan) {
  ir::Builder& builder = lowering.builder;
  ir::Program& program = builder.program();
  const Model& model = lowering.model;
  const ir::Builder::At at(builder, dynamics_position(model));
  if (can_stop(model) || !model.reactions.empty()) lowering.stopped = builder.variable(ir::Type::Flag);
  std::optional<ReactionDynamics> reactions;
  if (model.reactions.empty()) {
    lowering.timeline = &lowering.grid.emplace(lowering, plan.extra_times);
    check_time_section(lowering);
    check_own_dt(lowering);
  } else {
    lowering.timeline = &reactions.emplace(lowering).timeline();
  }
  const Timeline& timeline = *lowering.timeline;

  // A path that is still going one step past max_steps has failed.
  const Value steps =
      safe_index(builder.parameter(std::min(timeline.most_steps(), lowering.work.limit() + 1)), ir::kMaxCount);
  program.steps = steps.operand();
  const ir::Variable taken = builder.variable(ir::Type::Whole);
  PathParts& parts = lowering.parts;
  const auto start = parts.start_observers.clock = parts.start_records.clock =
      timeline.clock_at([] { return Value(0); });
  const auto after_step = parts.before_events.clock = parts.step_observers.clock = parts.step_records.clock =
      timeline.clock_at([&builder] { return whole_add(builder.step_index(), 1); });
  const auto end =
      timeline.clock_at([&lowering, steps, taken] { return lowering.stopped ? lowering.builder.get(taken) : steps; });

  const NoiseNames noises = find_noises(lowering);
  CorrelatedGroups groups = lower_correlations(lowering, noises.scalar_brownian);
  lowering.globals.start_path(start, std::move(groups.inputs));
  std::optional<SdeSystem> sde;
  if (!model.sde.empty()) sde.emplace(lowering, noises, std::move(groups.increments));
  Events events(lowering);
  // Outputs come before the step, which serves their observers.
  std::vector<OutputLayout> outputs = lower_outputs(lowering, end);

  builder.in_path(program.init, [&] {
    if (lowering.stopped) builder.set(*lowering.stopped, 0);
    builder.set(taken, 0);
    events.emit(start);
    if (reactions) reactions->emit_start();
    trace_state(lowering, *start);
    builder.append(std::move(parts.start_observers.block));
    builder.append(std::move(parts.start_records.block));
  });
  builder.in_path(program.step, [&] {
    reactions ? reactions->emit_step() : lower_grid_step(lowering, sde, plan);
    builder.append(std::move(parts.before_events.block));
    const Value going = lowering.stopped && !reactions ? !builder.get(*lowering.stopped) : 1.0;
    builder.branch(going,
                   [&] { events.emit(after_step, [&] { reactions ? reactions->emit_after_events() : void(); }); });
    trace_state(lowering, *after_step);
    builder.append(std::move(parts.step_observers.block));
    reactions ? reactions->emit_step_end(std::move(parts.step_records.block))
              : builder.append(std::move(parts.step_records.block));
    builder.set(taken, whole_add(builder.step_index(), 1));
  });
  prepend(builder, program.step, [&] { lowering.sites.emit_step_start(); });
  prepend(builder, program.finish, [&] {
    lowering.work.emit_final_check(end->index());
    if (!reactions) return;
    const ir::Variable firings = builder.variable();
    builder.set(firings, end->step_index());
    program.reported_steps = static_cast<int>(firings);
  });
  if (lowering.stopped) program.stopped = static_cast<int>(*lowering.stopped);
  lowering.timeline = nullptr;
  return outputs;
}

}  // namespace

std::vector<OutputLayout> lower_path(Lowering& lowering, const PathPlan& plan) {
  std::vector<OutputLayout> outputs;
  if (is_dynamic(lowering.model)) {
    outputs = lower_dynamic_path(lowering, plan);
  } else {
    lowering.globals.start_path(nullptr, lower_correlations(lowering, {}).inputs);
    outputs = lower_outputs(lowering, nullptr);
  }
  prepend(lowering.builder, lowering.builder.program().init, [&] {
    lowering.work.emit_start();
    lowering.sites.emit_path_start();
  });
  return outputs;
}

}  // namespace mcsim
