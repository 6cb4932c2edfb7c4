#include "engine/study/sobol_indices/sobol_indices.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "engine/estimate/means.hpp"
#include "engine/run/plot_data.hpp"
#include "engine/run/run_context.hpp"
#include "engine/study/sobol_indices/pick_freeze.hpp"
#include "rng/scalar.hpp"

namespace mcsim {
namespace {

constexpr std::uint64_t kCentringPaths = 1024;
/// Beyond this relative error of the variance, the delta method's intervals are too often wrong.
constexpr double kDoubtfulVariance = 0.1;

/// Leaves the plain model on independent paths, and gives a warning if that changes how it is run.
std::vector<std::string> drop_estimators(Model& model) {
  bool dropped = model.run.sampling != Sampling::Random || model.run.multilevel;
  model.run.sampling = Sampling::Random;
  model.run.multilevel = false;
  for (Output& output : model.outputs) {
    dropped = dropped || output.control || output.precision;
    output.control.reset();
    output.precision.reset();
  }
  if (!dropped) return {};
  return {
      "Sobol indices come from a fixed number of independent paths: sampling, multilevel, control and precision "
      "are not used"};
}

/// A team that keeps its program alive. With a recipe, the other ranks are part of it.
WorkerPool team_for(const ir::Program& program, std::uint64_t seed, bool skip_failures, Folds folds,
                    const RunContext& context, const Hardware& hardware, const std::optional<Recipe>& recipe = {}) {
  const auto code = std::make_shared<const Optimised>(program);
  const Job job{code->program, code->setup,     seed, std::vector(program.tally_sizes.size(), 0.0),
                skip_failures, std::move(folds)};
  return {job_owning(code, job), hardware, &context.stop(), recipe ? context.share(job, *recipe) : nullptr};
}

void remove_tallies(ir::Block& block) {
  std::erase_if(block, [](const ir::Statement& s) { return s.kind == ir::Statement::Kind::Tally; });
  for (ir::Statement& s : block) {
    remove_tallies(s.body);
    remove_tallies(s.otherwise);
  }
}

/// Each column's rough mean and sd. They come from another seed, so centring on them adds no bias.
struct Centring {
  Centring(ir::Program program, const RunContext& context) : centres(program.columns, 0), units(program.columns, 1) {
    for (ir::Block* block : {&program.init, &program.step, &program.finish}) remove_tallies(*block);
    program.tally_sizes.clear();
    const Totals pilot = team_for(program, ir::site_key(context.seed, "centring"), true, {}, context,
                                  {Backend::Cpu, context.hardware.threads})
                             .run({0, std::min(kCentringPaths, context.paths)})
                             .totals;
    Estimator estimator(Result().confidence);
    for (std::size_t i = 0; i < pilot.columns.size(); ++i) {
      const Estimate e = estimator(pilot.columns[i]);
      if (e.count > 0) centres[i] = e.mean;
      if (e.sd > 0 && e.sd < rng::infinity()) units[i] = e.sd;
    }
  }
  std::vector<double> centres, units;
};

/// The mean of a term, as a share of the variance.
DerivedPlan share_of_variance(const IndexColumns& columns, int term) {
  return {"", {{columns.value()}, {columns.square()}, {term}}, [](std::span<const double> means) {
            const double variance = means[1] - means[0] * means[0];
            return variance > 0 ? means[2] / variance : kMissing;
          }};
}

Experiment importance_experiment(const Model& model, const LoweredModel& plain, const Factors& factors,
                                 const Centring& centring) {
  Experiment experiment;
  experiment.model.program = pick_freeze(plain.program, factors, centring.centres, centring.units, model.at);
  experiment.model.run = plain.run;
  for (IndexColumns at{static_cast<int>(factors.names.size())}; at.column < plain.program.columns; ++at.column) {
    for (int factor = 0; factor < at.factors; ++factor) {
      experiment.derived.push_back(share_of_variance(at, at.first_order(factor)));
      experiment.derived.push_back(share_of_variance(at, at.total(factor)));
    }
  }
  return experiment;
}

Totals run_all_paths(const RunPlan& plan, const Centring& centring, RunContext& context, Execution& execution) {
  const ir::Program& program = plan.experiment.model.program;
  const bool skips = context.model.run.skip_failures;
  WorkerPool team = team_for(program, context.seed, skips, plan.folds, context, context.hardware,
                             Recipe{.centres = centring.centres, .units = centring.units});
  execution.compile_seconds = context.stopwatch.seconds();
  Outcome outcome =
      team.run({0, context.paths}, [&](const Tick& tick) { context.report_progress(tick.done, context.paths); });
  if (outcome.stop && outcome.stop->first_failed && !skips) {
    const std::uint64_t path = *outcome.stop->first_failed;
    const std::optional<ir::Failure> failure =
        ir::Evaluator(program).run_path(context.seed, path, {.abort = context.options.interrupt}).failure;
    throw failure ? path_error(path, failure->at, failure->message)
                  : path_error(path, context.model.at, "the search for the cause was interrupted");
  }
  execution.simulate_seconds = context.stopwatch.seconds() - execution.compile_seconds;
  execution.steps = outcome.totals.steps;
  team.describe(execution);
  return std::move(outcome.totals);
}

/// Gives what there is to warn of, if anything.
std::string estimate_column(Means& means, const IndexColumns& at, const Centring& centring, ColumnIndices& column) {
  const Estimate value = means.of(Quantity{at.value()});
  const Estimate square = means.of(Quantity{at.square()});
  const double variance = square.mean - value.mean * value.mean;
  column.mean = centring.centres[at.column] + centring.units[at.column] * value.mean;
  column.sd = centring.units[at.column] * rng::sqrt(std::max(variance, 0.0));
  if (!(variance > 0)) return "does not vary on these paths, so it has no indices";
  for (int factor = 0; factor < at.factors; ++factor) {
    column.first_order[factor] = means.of(share_of_variance(at, at.first_order(factor)));
    column.total[factor] = means.of(share_of_variance(at, at.total(factor)));
  }
  if (square.standard_error <= kDoubtfulVariance * variance) return {};
  return "has a variance that rests on few paths, so its intervals may be too narrow; use more paths";
}

bool has_given(const Model& model, const OutputLayout& layout) {
  const auto entry = std::ranges::find(model.outputs, layout.name.substr(0, layout.name.find('[')), &Named::name);
  return entry != model.outputs.end() && entry->given;
}

}  // namespace

ir::Program importance_program(Model model, const std::vector<double>& centres, const std::vector<double>& units) {
  drop_estimators(model);
  const LoweredModel plain = lower(model);
  return pick_freeze(plain.program, find_factors(model, plain.program), centres, units, model.at);
}

SobolIndices estimate_sobol_indices(Model model, const RunOptions& options) {
  const Stopwatch stopwatch;
  std::vector<std::string> warnings = drop_estimators(model);
  const LoweredModel plain = lower(model);
  RunContext context(model, options, plain, stopwatch);
  if (context.hardware.backend == Backend::Reference) {
    throw InputError({}, "the reference back end gives no Sobol indices", "use --backend cpu");
  }
  const Factors factors = find_factors(model, plain.program);
  if (factors.names.empty()) {
    throw InputError(model.at, "this model draws nothing, so it has no Sobol indices",
                     "move the uncertain parameters to 'inputs', each with a distribution");
  }
  context.report_progress(0, context.paths);
  const Centring centring(plain.program, context);
  const RunPlan plan(importance_experiment(model, plain, factors, centring), {}, false);

  SobolIndices importance{.factors = factors.names};
  Result& run = importance.run;
  const RunTotals totals{{run_all_paths(plan, centring, context, run.execution)}};
  run.name = model.name;
  run.seed = context.seed;
  run.execution.scenario = provenance_of(model, options);
  run.paths = totals.counts().paths;
  run.failed_paths = totals.counts().failed_paths;
  run.status = run.paths == context.paths ? Status::Complete : context.status_when_stopped();
  run.confidence = plain.run.confidence;
  run.parameters = plain.parameters;
  warnings.insert(warnings.end(), plain.warnings.begin(), plain.warnings.end());
  if (run.failed_paths > 0) {
    warnings.push_back(fmt::format("{} of {} paths failed and were left out, which may bias the indices",
                                   run.failed_paths, run.paths));
  }

  Means means(plan, totals);
  const std::vector<Estimate> none(factors.names.size(), {0, kMissing, kMissing, {kMissing, kMissing}});
  for (const OutputLayout& layout : plain.outputs) {
    OutputIndices& output = importance.outputs.emplace_back(OutputIndices{layout.name, layout.times});
    output.columns.assign(layout.columns(), {.first_order = none, .total = none});
    if (has_given(model, layout)) {
      warnings.push_back(fmt::format(
          "'{}' has a `given`, under which the factors are not independent, so it has no indices", layout.name));
      continue;
    }
    std::set<std::string> complaints;
    for (int i = 0; i < layout.columns(); ++i) {
      const IndexColumns at{static_cast<int>(none.size()), layout.first_column + i};
      const std::string complaint = estimate_column(means, at, centring, output.columns[i]);
      if (complaint.empty() || !complaints.insert(complaint).second) continue;
      const std::string when = layout.times.empty() ? "" : fmt::format(" at t = {}", layout.times[i]);
      warnings.push_back(fmt::format("'{}'{} {}", layout.name, when, complaint));
    }
  }
  run.warnings = std::move(warnings);
  run.execution.total_seconds = stopwatch.seconds();
  return importance;
}

}  // namespace mcsim
