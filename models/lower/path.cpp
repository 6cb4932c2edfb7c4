#include "models/lower/path.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include <memory>
#include "models/lower/grid_step.hpp"
#include "models/lower/language/expression.hpp"
#include "models/lower/lowering.hpp"
#include "models/lower/ode/solver.hpp"
#include "models/lower/outputs/outputs.hpp"
#include "models/lower/rare/progress.hpp"
#include "models/lower/reactions/methods.hpp"
#include "models/lower/sde/reaction_jumps.hpp"
#include "models/lower/sde/system.hpp"
#include "models/lower/time/watching.hpp"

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
  if (!model.sde.empty() && !gives_dates(model) && !lowering.uses_solver) {
    if (!lowering.grid->end()) {
      throw InputError(at, "an sde needs a time section with an end, or with a dt if the path runs until stop",
                       "for example time: {end: 1}");
    }
    if (!model.run.refines()) {
      throw InputError(at, "refine: false takes one step for each date, and time gives no dates", "add steps or dt");
    }
  }
  if (!lowering.grid->end() && !can_stop_undecided(model)) {
    if (lowering.uses_solver && !model.step) {
      throw InputError(at, "differential equations never come to an end by themselves, and time gives none",
                       "add time: {end: 100}, or an event that says stop");
    }
    throw InputError(at,
                     lowering.stopped ? "a path that never acts would never end: time has no end or steps"
                                      : "this path would never end: time has no end or steps, and nothing says stop",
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
  if (!model.sde.empty() && !(model.time && (model.time->dt || model.time->steps))) {
    throw InputError(at, fmt::format("dt is {} here, but in an equation it is the step", describe(own->kind)),
                     "give yours another name, such as h");
  }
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

/// Counters are known only once all else is lowered, and are set before it runs.
void prepend(ir::Builder& builder, ir::Block& block, const ir::Builder::Emit& emit) {
  ir::Block rest = std::exchange(block, {});
  builder.in_path(block, [&] {
    emit();
    builder.append(std::move(rest));
  });
}

void lower_reactions_step(Lowering& lowering, ReactionMethod& reactions, Instant& instant,
                          const std::shared_ptr<const Clock>& after) {
  reactions.emit_step();
  instant.emit(after, 1, [&] { reactions.emit_after_events(); });
  trace_state(lowering, *after);
  lowering.builder.append(std::move(lowering.parts.step_observers.block));
  reactions.time().emit_step_end(std::move(lowering.parts.step_records.block));
}

void revise_plan(Lowering& lowering) {
  const TimeGrid& grid = lowering.grid.value();
  PathPlan& plan = lowering.plan;
  plan.extra_times.insert(grid.missed_times().begin(), grid.missed_times().end());
  if (lowering.step_order > 0 && !grid.has_regular_dates() && lowering.model.run.refines() && !lowering.uses_solver) {
    plan.needs_short_steps = true;
  }
  if (lowering.options.is_coarser_of_pair && lowering.watched_sides.size() > 1) plan.has_several_bridges = true;
  if (lowering.has_dear_steps && grid.end() && !grid.are_dates_read()) plan.drops_dates = true;
}

std::vector<OutputLayout> lower_dynamic_path(Lowering& lowering) {
  ir::Builder& builder = lowering.builder;
  ir::Program& program = builder.program();
  const Model& model = lowering.model;
  const ir::Builder::At at(builder, dynamics_position(model));
  if (can_stop(model) || steps_by_firings(model)) lowering.stopped = builder.variable(ir::Type::Flag);
  std::unique_ptr<ReactionMethod> reactions;
  if (!steps_by_firings(model)) {
    lowering.timeline = &lowering.grid.emplace(lowering);
    check_time_section(lowering);
    check_own_dt(lowering);
    lowering.piece.emplace(lowering, lowering.plan.cuts_steps);
    if (lowering.plan.cuts_steps) lowering.pieces_taken = builder.variable();
  } else {
    reactions = make_reaction_method(lowering);
    lowering.timeline = &reactions->time();
  }
  std::unique_ptr<ReactionJumps> beside_sde;
  if (!model.reactions.empty() && !reactions && !lowering.uses_solver)
    beside_sde = std::make_unique<ReactionJumps>(lowering);
  check_watch(lowering);
  const Timeline& timeline = *lowering.timeline;

  // A path that is still going one step past max_steps has failed. The index's size tells the optimiser the bound.
  const double most_steps = std::min(timeline.most_steps(), lowering.work.limit() + 1);
  const Value steps = safe_index(builder.parameter(most_steps), std::min(most_steps + 1, ir::kMaxCount));
  program.steps = steps.operand();
  const ir::Variable taken = builder.variable(ir::Type::Whole);
  PathParts& parts = lowering.parts;
  const auto start = parts.start_observers.clock = parts.start_records.clock =
      timeline.clock_at([] { return Value(0); });
  const auto clock_after = [&](const std::function<Value()>& steps_taken) {
    return lowering.piece ? lowering.piece->clock_after(steps_taken) : timeline.clock_at(steps_taken);
  };
  const auto after_step = parts.before_events.clock = parts.step_observers.clock = parts.step_records.clock =
      clock_after([&builder] { return whole_add(builder.step_index(), 1); });
  const auto end =
      clock_after([&lowering, steps, taken] { return lowering.stopped ? lowering.builder.get(taken) : steps; });
  if (lowering.piece) {
    parts.piece_start.clock = lowering.piece->clock(0);
    parts.piece_end.clock = lowering.piece->clock(1);
  }

  const NoiseNames noises = find_noises(lowering);
  CorrelatedGroups groups = lower_correlations(lowering, noises.scalar_brownian);
  lowering.globals.start_path(start, std::move(groups.inputs));
  std::optional<SdeSystem> sde;
  std::optional<OdeSolver> solver;
  if (lowering.uses_solver) {
    solver.emplace(lowering);
  } else if (!model.sde.empty()) {
    lowering.sde = &sde.emplace(lowering, noises, std::move(groups.increments));
    lowering.moved = sde->moved();
    lowering.flowing = sde->flowing();
  }
  Instant instant(lowering, end);
  // Outputs come before the step, which serves their observers.
  std::vector<OutputLayout> outputs = lower_outputs(lowering, end);
  instant.prepare_decisions();
  std::optional<ProgressTracer> progress;
  if (lowering.options.shows_progress) progress.emplace(lowering, outputs, end);

  builder.in_path(program.init, [&] {
    if (lowering.stopped) builder.set(*lowering.stopped, 0);
    builder.set(taken, 0);
    if (lowering.pieces_taken) builder.set(*lowering.pieces_taken, 0);
    instant.emit_at_start(start);
    if (reactions) reactions->emit_start();
    if (beside_sde) beside_sde->emit_start();
    trace_state(lowering, *start);
    builder.append(std::move(parts.start_observers.block));
    builder.append(std::move(parts.start_records.block));
    if (progress) progress->emit_at_start(start);
  });
  // A step of the grid may span the solver's whole path.
  if (progress && solver) builder.in_path(parts.step_records.block, [&] { progress->emit_after_step(after_step); });
  builder.in_path(program.step, [&] {
    if (reactions) {
      lower_reactions_step(lowering, *reactions, instant, after_step);
    } else {
      solver ? solver->emit_step(instant) : lower_grid_step(lowering, instant, beside_sde.get());
    }
    builder.set(taken, whole_add(builder.step_index(), 1));
    if (progress && !solver) progress->emit_after_step(after_step);
  });
  if (progress) prepend(builder, program.finish, [&] { progress->emit_at_end(); });
  prepend(builder, program.step, [&] { lowering.sites.emit_step_start(); });
  prepend(builder, program.finish, [&] {
    lowering.work.emit_final_check(end->index());
    if (lowering.pieces_taken) program.reported_steps = static_cast<int>(*lowering.pieces_taken);
    if (!reactions) return;
    const ir::Variable firings = builder.variable();
    builder.set(firings, end->step_index());
    program.reported_steps = static_cast<int>(firings);
  });
  if (lowering.stopped) program.stopped = static_cast<int>(*lowering.stopped);
  if (lowering.grid) revise_plan(lowering);
  lowering.time_arithmetic.apply();
  lowering.timeline = nullptr;
  lowering.sde = nullptr;
  return outputs;
}

}  // namespace

void trace_state(Lowering& lowering, const Clock& clock) {
  if (!lowering.options.trace) return;
  trace_elements(lowering.builder, {ir::Probe::Kind::Time, "t"}, clock.t());
  for (std::size_t i = 0; i < lowering.model.state.size(); ++i) {
    trace_elements(lowering.builder, {ir::Probe::Kind::State, lowering.model.state[i].name},
                   lowering.globals.state(static_cast<int>(i)).read());
  }
}

std::vector<OutputLayout> lower_path(Lowering& lowering) {
  std::vector<OutputLayout> outputs;
  if (is_dynamic(lowering.model)) {
    outputs = lower_dynamic_path(lowering);
  } else {
    lowering.globals.start_path(nullptr, lower_correlations(lowering, {}).inputs);
    outputs = lower_outputs(lowering, nullptr);
    if (lowering.options.shows_progress) {
      ProgressTracer progress(lowering, outputs, nullptr);
      prepend(lowering.builder, lowering.builder.program().finish, [&] { progress.emit_at_end(); });
    }
  }
  prepend(lowering.builder, lowering.builder.program().init, [&] {
    lowering.work.emit_start();
    lowering.sites.emit_path_start();
  });
  return outputs;
}

}  // namespace mcsim
