#include "models/estimators/experiment.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "models/estimators/antithetic.hpp"
#include "models/estimators/compose.hpp"
#include "models/estimators/coupling.hpp"
#include "models/estimators/derived.hpp"
#include "models/estimators/jumps.hpp"
#include "models/estimators/refusals.hpp"
#include "models/estimators/sensitivities.hpp"
#include "models/estimators/stratify.hpp"

namespace mcsim {
namespace estimators {
namespace {

void plan_plain_columns(Experiment& experiment) {
  for (const OutputLayout& output : experiment.model.outputs) {
    for (int i = 0; i < output.columns(); ++i) {
      const int column = output.first_column + i;
      if (std::ssize(experiment.columns) <= column) experiment.columns.resize(column + 1);
      experiment.columns[column].value = {column};
      if (!output.controls.empty()) experiment.columns[column].control = Quantity{output.controls[i].column};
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
  const int first = path.add_columns(static_cast<int>(experiment.columns.size()), model.at, gap);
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

void add_partner(Experiment& experiment) {
  ir::Program& program = experiment.model.program;
  const auto pair = [columns = program.columns](Quantity& quantity) {
    if (!quantity.empty()) quantity.push_back(quantity.front() + columns);
  };
  for (ColumnPlan& column : experiment.columns) {
    pair(column.value);
    if (column.control) pair(*column.control);
    if (column.refinement_gap) pair(*column.refinement_gap);
    for (ColumnPlan::Derivative& derivative : column.sensitivities) {
      pair(derivative.quantity);
      if (derivative.of_means) std::ranges::for_each(derivative.of_means->quantities, pair);
    }
  }
  for (DerivedPlan& derived : experiment.derived) std::ranges::for_each(derived.quantities, pair);
  for (auto& [name, quantity] : experiment.inputs) pair(quantity);
  program = side_by_side(program, antithetic_partner(program));
  experiment.paths_per_unit = 2;
}

/// The model's own path, with all that is computed from it and beside it on the same draws.
ir::Program compose_path(const Model& model, const ExperimentOptions& options, const LowerOptions& lowering,
                         Experiment& experiment) {
  const int level = options.level.value_or(0);
  const auto on_grid = [&](int refinement) {
    LowerOptions refined = lowering;
    refined.refinement = refinement;
    return lower(model, refined).program;
  };
  ir::Program& own = experiment.model.program;
  Composition path(level > 0 ? follow_coarser_grid(own) : own);
  experiment.derived = plan_derived(model, experiment.model.outputs, path);
  plan_sensitivities(model, experiment.model, lowering, path, experiment.columns);
  if (level > 0) {
    plan_gaps(model, path, 0, path.add_run(on_grid(lowering.refinement / 2), ", at twice the step"), experiment);
  } else if (options.step_bias) {
    plan_gaps(model, path, path.add_run(follow_coarser_grid(on_grid(2)), ", at half the step"), 0, experiment);
  }
  ir::Program program = path.finish();
  if (level > 0) {
    for (ir::Site& site : program.sites) site.name += fmt::format("/level {}", level);
  }
  return program;
}

}  // namespace
}  // namespace estimators

Experiment design_experiment(const Model& model, LoweredModel plain, const ExperimentOptions& options) {
  constexpr int kMaxLevel = 30;
  estimators::refuse_unsound(model, options);
  if (options.level > kMaxLevel)
    throw InputError(model.at, fmt::format("a step cannot be halved over {} times", kMaxLevel));
  const Sampling sampling = model.run.sampling;
  const LowerOptions lowering{.trace = options.trace,
                              .record_inputs = options.record_inputs,
                              .by_quantile = sampling != Sampling::Random,
                              .refinement = 1 << options.level.value_or(0)};
  const bool is_plain = !lowering.trace && !lowering.record_inputs && !lowering.by_quantile && lowering.refinement == 1;
  Experiment experiment{.model = is_plain ? std::move(plain) : lower(model, lowering)};
  estimators::plan_plain_columns(experiment);

  ir::Program& program = experiment.model.program;
  ir::Program path = estimators::compose_path(model, options, lowering, experiment);
  if (sampling == Sampling::Sobol || sampling == Sampling::LatinHypercube) {
    experiment.replicates = experiment.model.run.replicates;
    experiment.may_jump = estimators::columns_that_may_jump(program);
    const std::uint64_t size = (std::max<std::uint64_t>(options.paths, 1) - 1) / experiment.replicates + 1;
    path = estimators::stratify(path, estimators::count_draws(program), {sampling, options.seed, size});
  } else if (model.run.replicates) {
    experiment.model.warnings.emplace_back("'replicates' has no effect without sampling: sobol or latin_hypercube");
  }
  program = std::move(path);
  if (sampling == Sampling::Antithetic && !options.partner) estimators::add_partner(experiment);
  if (sampling == Sampling::Antithetic && options.partner == 1) program = estimators::antithetic_partner(program);
  return experiment;
}

}  // namespace mcsim
