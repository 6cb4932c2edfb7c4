#include "models/estimators/experiment.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "models/estimators/antithetic.hpp"
#include "models/estimators/compose.hpp"
#include "models/estimators/coupling.hpp"
#include "models/estimators/derived.hpp"
#include "models/estimators/jumps.hpp"
#include "models/estimators/rare/tilting.hpp"
#include "models/estimators/rare/weights.hpp"
#include "models/estimators/refusals.hpp"
#include "models/estimators/sensitivities/sensitivities.hpp"
#include "models/estimators/stratify.hpp"
#include "models/ir/copy.hpp"
#include "models/ir/evaluator.hpp"
#include "models/lower/learning/learnt.hpp"
#include "models/lower/ode/choice.hpp"

namespace mcsim {
namespace estimators {
namespace {

void plan_plain_columns(Experiment& experiment) {
  for (const OutputLayout& output : experiment.model.outputs) {
    for (int i = 0; i < output.columns(); ++i) {
      const int column = output.first_column + i;
      if (std::ssize(experiment.columns) <= column) experiment.columns.resize(column + 1);
      experiment.columns[column].value = {column};
      for (const auto& control : output.controls) experiment.columns[column].controls.push_back({control[i].column});
    }
  }
  for (const auto& [name, column] : experiment.model.input_columns) experiment.inputs.push_back({name, {column}});
}

/// Adds the columns of one run less another.
void plan_gaps(const Model& model, Composition& path, int fine, int coarse, Experiment& experiment) {
  const auto gap = [&path, fine, coarse](ir::Value column) {
    const ir::Value difference = path.recorded(fine, column) - path.recorded(coarse, column);
    path.builder().fail_if(equal(abs(difference), __builtin_inf()), "an output's change with the step is not finite");
    return difference;
  };
  const auto own_columns = static_cast<int>(std::ranges::count(experiment.columns, -1, &ColumnPlan::copy_of));
  const int first = path.add_columns(own_columns, model.at, gap);
  for (const OutputLayout& output : experiment.model.outputs) {
    if (entry_of(model, output).given) {
      experiment.model.warnings.push_back(fmt::format(
          "'{}' has no step bias shown, since its `given` may count other paths on another grid", output.name));
      continue;
    }
    for (int column = output.first_column; column < output.first_column + output.columns(); ++column) {
      experiment.columns[column].refinement_gap = Quantity{first + column};
    }
  }
}

template <class Visit>
void for_each_derived(Experiment& experiment, const Visit& visit) {
  for (DerivedPlan& derived : experiment.derived) {
    visit(derived);
    if (derived.slope) std::ranges::for_each(derived.slope->correction, visit);
  }
}

template <class Visit>
void for_each_quantity(Experiment& experiment, const Visit& visit) {
  for (ColumnPlan& column : experiment.columns) {
    visit(column.value);
    std::ranges::for_each(column.controls, visit);
    if (column.refinement_gap) visit(*column.refinement_gap);
    if (auto& weighted = column.weighted) {
      for (Quantity* quantity : {&weighted->raw, &weighted->square, &weighted->weight}) visit(*quantity);
    }
    for (ColumnPlan::Derivative& derivative : column.sensitivities) {
      visit(derivative.quantity);
      if (derivative.of_means) std::ranges::for_each(derivative.of_means->quantities, visit);
      if (derivative.correction) std::ranges::for_each(derivative.correction->quantities, visit);
    }
  }
  for_each_derived(experiment, [&](DerivedPlan& derived) { std::ranges::for_each(derived.quantities, visit); });
  for (auto& [name, quantity] : experiment.inputs) visit(quantity);
  visit(experiment.weight);
}

void add_partner(Experiment& experiment) {
  ir::Program& program = experiment.model.program;
  for_each_quantity(experiment, [columns = program.columns](Quantity& quantity) {
    if (!quantity.empty()) quantity.push_back(quantity.front() + columns);
  });
  program = side_by_side(program, antithetic_partner(program));
  experiment.paths_per_unit = 2;
}

void add_finer_grid(Experiment& experiment, Experiment finer) {
  ir::Program& program = experiment.model.program;
  for_each_quantity(finer, [columns = program.columns](Quantity& quantity) {
    for (int& column : quantity) column += columns;
  });
  for (OutputLayout& output : finer.model.outputs) {
    output.first_column += static_cast<int>(experiment.columns.size());
    experiment.model.outputs.push_back(std::move(output));
  }
  for_each_derived(finer, [&](DerivedPlan& derived) {
    for (DerivedPlan::Level& level : derived.levels) level.column += static_cast<int>(experiment.columns.size());
  });
  for (ColumnPlan& column : finer.columns) {
    if (column.bins) column.bins->change = static_cast<int>(program.tally_sizes.size());
  }
  std::ranges::move(finer.columns, std::back_inserter(experiment.columns));
  std::ranges::move(finer.derived, std::back_inserter(experiment.derived));
  program = compared(program, finer.model.program);
  experiment.is_pair = true;
}

void add_batch_column(Experiment& experiment) {
  ir::Program& program = experiment.model.program;
  experiment.batch_column = program.columns;
  ir::Builder out;
  ir::Copy(out, program).emit_as_program();
  out.in_path(out.program().finish, [&] {
    const ir::Value unit = out.path_index();
    out.record(experiment.batch_column, unit - kPairBatches * floor(unit / kPairBatches));
  });
  program = std::move(out.program());
  ++program.columns;
}

/// Makes the experiments of single grids, before any sampling.
class Grids {
 public:
  Grids(const Model& model, const ExperimentOptions& options)
      : model_(model),
        options_(options),
        has_paired_leaps_(steps_by_firings(model) && model.run.refines()),
        uses_solver_(uses_solver(model)),
        lowering_{.trace = options.trace,
                  .record_inputs = options.record_inputs,
                  .by_quantile = model.run.sampling != Sampling::Random || model.rare.has_value(),
                  .refinement = 1 << options.level,
                  .shows_progress = model.rare.has_value()} {
    if (has_paired_leaps_ && (options.is_pair || options.step_bias)) lowering_.leap_coupling = 2 << options.level;
    Surveys own;
    if (!model.sensitivities.empty())
      sensitivities_ = (options.surveys != nullptr ? *options.surveys : own).for_grid(model, lowering_);
  }

  LoweredModel lower_halved(int halvings, LoweredModel* plain = nullptr) const {
    const LowerOptions how = halved(halvings);
    LoweredModel lowered = plain != nullptr && how == LowerOptions() ? std::move(*plain) : lower(model_, how);
    if (options_.on_lowered) options_.on_lowered(lowered);
    return lowered;
  }

  /// Gives the model's own path, with all that is computed from it and beside it on the same draws.
  Experiment compose(LoweredModel lowered, int halvings) const {
    Experiment experiment{.model = std::move(lowered)};
    plan_plain_columns(experiment);
    Composition path(std::move(experiment.model.program));
    DerivedPlanner derived(model_, experiment.model.outputs, path);
    if (is_weighted(model_) || has_contributions(model_)) plan_weights(model_, path, experiment);
    if (is_weighted(model_)) derived.weigh(experiment);
    experiment.derived = derived.plan(model_);
    const auto followed = [&](ir::Program program) { return follow(std::move(program), halvings); };
    path.run(0) = followed(std::move(path.run(0)));
    if (is_weighted(model_)) {
      experiment.model.program = std::move(path.run(0));
      path.run(0) = steered(model_, experiment.model);
      experiment.weight = {experiment.model.weight_column};
    }
    if (sensitivities_) sensitivities_->plan({halved(halvings), followed}, path, derived, experiment);
    if (options_.step_bias && halvings == 0) {
      ir::Program finer = follow(lower_halved(1).program, 1);
      plan_gaps(model_, path, path.add_run(std::move(finer), ", at half the step"), 0, experiment);
    }
    experiment.runs_per_path = path.runs();
    experiment.model.program = path.finish();
    return experiment;
  }

  ir::Program follow(ir::Program program, int halvings) const {
    for (int i = halvings; i > 0 && !has_paired_leaps_ && !uses_solver_; --i)
      program = follow_coarser_grid(program, !model_.sde.empty(), i);
    return program;
  }

 private:
  LowerOptions halved(int halvings) const {
    LowerOptions how = lowering_;
    how.refinement <<= halvings;
    how.is_coarser_of_pair = options_.is_pair && halvings == 0 && !model_.sde.empty() && !uses_solver_;
    return how;
  }

  const Model& model_;
  const ExperimentOptions& options_;
  bool has_paired_leaps_, uses_solver_;
  LowerOptions lowering_;
  std::shared_ptr<const Sensitivities> sensitivities_;
};

/// A mixture tilts the draws of the model's own steps, which shorter ones then follow. Copies need no such tie.
ExperimentOptions on_steered_grid(ExperimentOptions options, RareMethod method, int level) {
  options.level = method == RareMethod::ImportanceSampling ? 0 : level;
  options.halvings = level - options.level;
  return options;
}

}  // namespace
}  // namespace estimators

LoweredModel lower_for_steering(const Model& model, RareMethod method, int level) {
  const ExperimentOptions options = estimators::on_steered_grid({}, method, level);
  const estimators::Grids grids(model, options);
  LoweredModel lowered = grids.lower_halved(options.halvings);
  lowered.program = grids.follow(std::move(lowered.program), options.halvings);
  if (method == RareMethod::ImportanceSampling) lowered.program = estimators::with_draws_by_quantile(lowered.program);
  return lowered;
}

Experiment design_experiment(const Model& model, LoweredModel plain, const ExperimentOptions& asked) {
  const Steering* steering = model.rare && model.learnt ? &model.learnt->steering : nullptr;
  const ExperimentOptions options =
      steering != nullptr ? estimators::on_steered_grid(asked, steering->method, steering->level) : asked;
  estimators::refuse_unsound(model, options);
  if (options.level + options.halvings >= kMostHalvings) {
    throw InputError(model.at, fmt::format("a step cannot be halved {} times", kMostHalvings));
  }
  const estimators::Grids grids(model, options);
  const Sampling sampling = model.run.sampling;
  const bool is_stratified = sampling >= Sampling::Sobol && !options.keeps_random_draws;
  LoweredModel lowered = grids.lower_halved(0, &plain);
  const estimators::DrawCounts draws =
      is_stratified ? estimators::count_draws(lowered.program) : estimators::DrawCounts();
  std::vector<bool> may_jump = is_stratified ? estimators::columns_that_may_jump(lowered.program) : std::vector<bool>();
  std::vector<OutputKind> kinds = options.is_pair ? std::vector<OutputKind>() : output_kinds(lowered);
  if (options.halvings > 0) lowered = grids.lower_halved(options.halvings);

  Experiment experiment = grids.compose(std::move(lowered), options.halvings);
  experiment.may_jump = std::move(may_jump);
  experiment.kinds = std::move(kinds);
  ir::Program& program = experiment.model.program;
  estimators::PointSet points{sampling, options.seed};
  if (is_stratified) experiment.replicates = experiment.model.run.replicates;
  if (options.is_pair) {
    if (options.halvings == 0) estimators::add_finer_grid(experiment, grids.compose(grids.lower_halved(1), 1));
    const std::string level = fmt::format("/level {}", options.level + 1);
    // Pairs grow as they are needed, which a hypercube cannot.
    points = {Sampling::Sobol, ir::site_key(options.seed, level)};
    if (is_stratified) experiment.replicates = RunNumbers().replicates;
    if (is_stratified) program = estimators::stratify(program, draws, points);
    for (ir::Site& site : program.sites) site.name += level;
  } else if (is_stratified) {
    points.size = (std::max<std::uint64_t>(options.paths, 1) - 1) / experiment.replicates + 1;
    program = estimators::stratify(program, draws, points);
  } else if (model.run.replicates) {
    experiment.model.warnings.emplace_back("'replicates' has no effect without sampling: sobol or latin_hypercube");
  }
  if (sampling == Sampling::Antithetic && !options.partner) estimators::add_partner(experiment);
  if (sampling == Sampling::Antithetic && options.partner == 1) program = estimators::antithetic_partner(program);
  const bool has_tails = std::ranges::any_of(experiment.model.outputs, &Requests::has_tails, &OutputLayout::requests);
  if (options.is_pair && has_tails && !is_stratified) estimators::add_batch_column(experiment);
  return experiment;
}

}  // namespace mcsim
