#include "engine/study/sobol_indices/sobol_indices.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <set>
#include <utility>

#include "engine/estimate/intervals/allowances.hpp"
#include "engine/estimate/means.hpp"
#include "engine/estimate/warnings.hpp"
#include "engine/run/plot_data.hpp"
#include "engine/run/shards.hpp"
#include "engine/run/simulation.hpp"
#include "engine/study/sobol_indices/pick_freeze.hpp"
#include "engine/study/steps/step_levels.hpp"
#include "rng/scalar.hpp"

namespace mcsim {
namespace {

constexpr std::uint64_t kCentringPaths = 1024;
/// Beyond this relative error of the variance, the delta method's intervals are too often wrong.
constexpr double kDoubtfulVariance = 0.1;

bool has_estimators(const Model& model) {
  return model.run.sampling != Sampling::Random || model.run.multilevel ||
         std::ranges::any_of(model.outputs,
                             [](const Output& output) { return !output.controls.empty() || output.precision; });
}

/// Sobol indices need the plain model on independent paths.
Model without_estimators(Model model) {
  model.run.sampling = Sampling::Random;
  model.run.multilevel = false;
  for (Output& output : model.outputs) {
    output.controls.clear();
    output.precision.reset();
  }
  return model;
}

void remove_tallies(ir::Block& block) {
  std::erase_if(block, [](const ir::Statement& s) { return s.kind == ir::Statement::Kind::Tally; });
  for (ir::Statement& s : block) {
    remove_tallies(s.body);
    remove_tallies(s.otherwise);
  }
}

/// The pilot has a seed of its own, so centring on its means adds no bias.
Pass centring_pass(const RunContext& context, ir::Program program) {
  for (ir::Block* block : {&program.init, &program.step, &program.finish}) remove_tallies(*block);
  program.tally_sizes.clear();
  const auto code = std::make_shared<const Optimised>(program);
  const Job job{code->program, code->setup, ir::site_key(context.seed, "centring"), {}, true};
  return {std::make_shared<CompiledJob>(code, job), {0, std::min(kCentringPaths, context.paths)}, Pass::Route::Cores};
}

/// Each column's rough mean and sd.
struct Centring {
  std::vector<double> centres, units;
};

Centring centring_of(const Totals& pilot, int columns) {
  Centring centring{std::vector<double>(columns, 0), std::vector<double>(columns, 1)};
  Estimator estimator(Result().confidence);
  for (std::size_t i = 0; i < pilot.columns.size(); ++i) {
    const Estimate e = estimator(pilot.columns[i]);
    if (e.count > 0) centring.centres[i] = e.mean;
    if (e.sd > 0 && e.sd < rng::infinity()) centring.units[i] = e.sd;
  }
  return centring;
}

/// Gives the mean of a term as a share of the variance.
DerivedPlan share_of_variance(const IndexColumns& columns, int term) {
  return {"", {{columns.value()}, {columns.square()}, {term}}, [](std::span<const double> means) {
            const double variance = means[1] - means[0] * means[0];
            return variance > 0 ? means[2] / variance : kMissing;
          }};
}

Experiment indices_experiment(const Model& model, const LoweredModel& plain, const Factors& factors,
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

/// Gives what there is to warn of, if anything.
std::string estimate_column(Means& means, const Allowances& allowances, const IndexColumns& at,
                            const Centring& centring, ColumnIndices& column) {
  const Estimate value = means.of(Quantity{at.value()});
  const Estimate square = means.of(Quantity{at.square()});
  const double variance = square.mean - value.mean * value.mean;
  column.mean = centring.centres[at.column] + centring.units[at.column] * value.mean;
  column.sd = centring.units[at.column] * rng::sqrt(std::max(variance, 0.0));
  if (!(variance > 0)) return "does not vary on these paths, so it has no indices";
  const auto share_of = [&](int term) {
    const DerivedPlan share = share_of_variance(at, term);
    Estimate e = means.of(share, true);
    allowances.widen(e, share);
    return e;
  };
  for (int factor = 0; factor < at.factors; ++factor) {
    column.first_order[factor] = share_of(at.first_order(factor));
    column.total[factor] = share_of(at.total(factor));
  }
  if (square.standard_error <= kDoubtfulVariance * variance) return {};
  return "has a variance that rests on few paths, so its standard errors may be too small; go by the intervals";
}

bool has_given(const Model& model, const OutputLayout& layout) {
  const auto entry = std::ranges::find(model.outputs, layout.name.substr(0, layout.name.find('[')), &Named::name);
  return entry != model.outputs.end() && entry->given;
}

class SobolIndicesRun final : public Procedure {
 public:
  SobolIndicesRun(const Model& model, const RunOptions& options)
      : written_(model),
        model_(without_estimators(model)),
        context_(model_, options),
        own_(context_.own_paths()),
        factors_(find_factors(model_, context_.plain.program)) {
    if (options.simulator != nullptr) {
      throw InputError({}, "the reference back end gives no Sobol indices", "use --backend cpu");
    }
    if (options.samples != nullptr || options.step_bias) {
      throw InputError({}, "importance takes neither samples nor step_bias");
    }
    if (factors_.names.empty()) {
      throw InputError(model.at, "this model draws nothing, so it has no Sobol indices",
                       "move the uncertain parameters to 'inputs', each with a distribution");
    }
  }

  const RunContext& context() const override { return context_; }

  std::vector<Pass> next() override {
    if (simulation_) return simulation_->next(own_.first + own_.count);
    if (std::vector<Pass> passes = levels_.next_of_pilot(context_.paths); !passes.empty()) return passes;
    level_ = levels_.plan().sample_level;
    return {centring_pass(context_, lowered().program)};
  }

  void accept(std::vector<Outcome> outcomes) override {
    if (simulation_) return simulation_->accept(std::move(outcomes));
    if (!level_) return levels_.accept(std::move(outcomes));
    lay_out(centring_of(outcomes[0].totals, context_.plain.program.columns));
  }

  Progress progress(std::uint64_t running) const override {
    return {simulation_ ? simulation_->paths_done(running) : 0, own_.count};
  }

  Findings finish(Execution execution) override {
    if (context_.options.shard) return SobolIndices{context_.shard_result(progress(0).done), factors_.names};
    if (!simulation_) lay_out(centring_of({}, context_.plain.program.columns));
    const Totals counts = simulation_->totals().counts();
    execution.steps = counts.steps;
    execution.scenario = provenance_of(model_, context_.options);
    SobolIndices indices{.factors = factors_.names};
    Result& run = indices.run;
    run.name = model_.name;
    run.seed = context_.seed;
    run.paths = counts.paths;
    run.failed_paths = counts.failed_paths;
    run.status = run.paths == context_.paths ? Status::Complete : context_.status_when_stopped();
    run.is_refined = model_.run.refines() || !has_scheme(model_);
    run.confidence = context_.plain.run.confidence;
    run.parameters = context_.plain.parameters;
    run.execution = std::move(execution);
    if (has_estimators(written_)) {
      run.warnings.emplace_back(
          "Sobol indices come from a fixed number of independent paths: sampling, multilevel, control and precision "
          "are not used");
    }
    run.warnings.insert(run.warnings.end(), context_.plain.warnings.begin(), context_.plain.warnings.end());
    if (run.failed_paths > 0) {
      run.warnings.push_back(fmt::format("{} of {} paths failed and were left out, which widens the intervals",
                                         run.failed_paths, run.paths));
    }
    estimate_outputs(indices);
    return indices;
  }

  StoredFile identity() const override { return context_.identity("Sobol indices checkpoint", written_); }
  std::uint64_t revision() const override { return progress(0).done; }

  /// The state has learnt the centres, and after them the units.
  void save(StoredFile& file, const Execution& execution) override {
    RunState state = simulation_->state();
    state.level = level_.value_or(0);
    state.planned_for = measures_step_error(model_, context_.plain) ? context_.paths : 0;
    state.learnt = centring_.centres;
    state.learnt.insert(state.learnt.end(), centring_.units.begin(), centring_.units.end());
    save_state(file, state, execution, written_, false);
  }

  Execution resume(const StoredFile& file) override {
    RunState state = load_state(file, context_);
    // A run that is shorter than the pilot has a shorter pilot too, so its sums are of no use to another.
    if (std::min(file.paths, kCentringPaths) != std::min(context_.paths, kCentringPaths)) return {};
    if (state.planned_for > 0) context_.require_same_paths(file, "Sobol indices on steps");
    level_ = state.level;
    const int columns = context_.plain.program.columns;
    if (std::ssize(state.learnt) != 2L * columns) Archive(file.payload, file.path).refuse();
    const auto middle = state.learnt.begin() + columns;
    lay_out({{state.learnt.begin(), middle}, {middle, state.learnt.end()}});
    Execution earlier = state.execution;
    simulation_->resume(std::move(state), file.path);
    return earlier;
  }

 private:
  /// The indices come from single paths, on steps whose bias in the means is under the sampling error.
  LoweredModel lowered() const { return level_ > 0 ? lower(model_, {.refinement = 1 << *level_}) : context_.plain; }

  void lay_out(Centring centring) {
    centring_ = std::move(centring);
    simulation_ = std::make_unique<Simulation>(context_, indices_experiment(model_, lowered(), factors_, centring_));
    simulation_->start_at(own_.first);
  }

  void estimate_outputs(SobolIndices& indices) const {
    std::vector<std::string>& warnings = indices.run.warnings;
    Means means(simulation_->plan(), simulation_->totals());
    const Allowances allowances(simulation_->plan(), simulation_->totals(), means,
                                [this] { return simulation_->specimen(); });
    const std::vector<Estimate> none(factors_.names.size(), {0, kMissing, kMissing, {kMissing, kMissing}});
    for (const OutputLayout& layout : context_.plain.outputs) {
      OutputIndices& output = indices.outputs.emplace_back(OutputIndices{layout.name, layout.times});
      output.columns.assign(layout.columns(), {.first_order = none, .total = none});
      if (has_given(model_, layout)) {
        warnings.push_back(fmt::format(
            "'{}' has a `given`, under which the factors are not independent, so it has no indices", layout.name));
        continue;
      }
      std::set<std::string> complaints;
      for (int i = 0; i < layout.columns(); ++i) {
        const IndexColumns at{static_cast<int>(none.size()), layout.first_column + i};
        const std::string complaint = estimate_column(means, allowances, at, centring_, output.columns[i]);
        if (complaint.empty() || !complaints.insert(complaint).second) continue;
        warnings.push_back(column_label(layout.name, layout.times, i) + " " + complaint);
      }
    }
  }

  const Model& written_;
  const Model model_;
  const RunContext context_;
  const PathRange own_;
  const Factors factors_;
  StepLevels levels_{context_};
  std::optional<int> level_;  // There is none until the steps are planned.
  Centring centring_;
  std::unique_ptr<Simulation> simulation_;  // There is none until the pilot has run.
};

}  // namespace

std::unique_ptr<Procedure> make_sobol_indices(const Model& model, const RunOptions& options) {
  return std::make_unique<SobolIndicesRun>(model, options);
}

}  // namespace mcsim
