#include "engine/run/run.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <memory>
#include <numeric>
#include <utility>

#include "engine/estimate/precision.hpp"
#include "engine/estimate/summarise.hpp"
#include "engine/run/multilevel.hpp"
#include "engine/run/plot_data.hpp"
#include "engine/run/run_store.hpp"
#include "engine/run/simulation.hpp"

namespace mcsim {
namespace {

/// A run on one grid. With a precision it goes in stages, whose ends depend on the totals alone.
class StagedRun {
 public:
  StagedRun(RunContext& context, LoweredModel plain)
      : context_(context),
        store_(context.options.store),
        has_precision_(std::ranges::any_of(plain.outputs, asks_for_precision, &OutputLayout::requests)),
        is_hypercube_(context.model.run.sampling == Sampling::LatinHypercube),
        plain_(std::move(plain)) {}

  Result result() {
    const Status status = run_stages();
    finish_samples();
    Result result = summarise(context_.model, simulation_->plan(), simulation_->totals());
    result.status = status;
    result.missed_precision = !shortfall_.is_met();
    simulation_->describe(result.execution);
    illustrate(result);
    for (std::string& warning : simulation_->warnings()) result.warnings.push_back(std::move(warning));
    if (result.missed_precision) result.warnings.push_back(shortfall_.warning);
    if (result.paths == context_.paths && context_.paths != context_.paths_asked) {
      result.warnings.push_back(fmt::format("paths was raised from {} to {}, to make {}", context_.paths_asked,
                                            result.paths,
                                            result.replicates > 0 ? "the replicates equal" : "whole pairs"));
    }
    if (is_hypercube_ && result.paths < laid_out_for_) {
      result.warnings.push_back(fmt::format(
          "these paths are part of hypercubes laid out for {}; the estimates hold, but --paths {} gives other numbers",
          laid_out_for_, result.paths));
    }
    return result;
  }

 private:
  std::uint64_t within_cap(double paths) const {
    return context_.numbering.rounded_up(
        static_cast<std::uint64_t>(std::min(paths, static_cast<double>(context_.paths))));
  }

  /// Before the cap is applied. Replicates start from a power of two each.
  double first_stage() const {
    if (store_ != nullptr && store_->stage() > 0) return store_->stage();
    // So that a time limit leaves whole hypercubes, they grow in stages too.
    if (!has_precision_ && !(is_hypercube_ && context_.model.run.time_limit))
      return std::numeric_limits<double>::infinity();
    std::uint64_t paths = context_.numbering.paths_per_row();
    while (paths < kFirstStagePaths) paths *= 2;
    return static_cast<double>(paths);
  }

  Status run_stages() {
    stage_ = first_stage();
    std::uint64_t paths = within_cap(stage_);
    std::uint64_t forecast = paths;
    while (true) {
      const bool is_whole = run_stage(paths, forecast);
      if (has_precision_) shortfall_ = find_shortfall(simulation_->plan(), simulation_->totals());
      if (!is_whole) return context_.status_when_stopped();
      if (has_precision_ ? shortfall_.is_met() : paths == context_.paths) return Status::Complete;
      const bool gives_up =
          shortfall_.is_searching && context_.is_search_over(paths, simulation_->totals().counts().steps);
      if (paths == context_.paths || gives_up) return Status::NotConverged;

      if (context_.options.illustrate) note_convergence(*simulation_);
      const auto done = static_cast<double>(paths);
      stage_ = has_precision_ ? next_stage(paths, shortfall_, context_.model.run.sampling) : 4 * done;
      paths = within_cap(stage_);
      // The error of replicates falls faster than the forecast assumes.
      forecast = context_.numbering.replicates > 0 ? paths : std::max(paths, within_cap(done * shortfall_.factor));
    }
  }

  /// A hypercube cannot grow, so each of its stages is a new one. If that is cut short, the one before stands.
  bool run_stage(std::uint64_t paths, std::uint64_t forecast) {
    if (simulation_ && !is_hypercube_) return advance(*simulation_, paths, forecast);
    if (simulation_) finish_samples();
    const RunOptions& options = context_.options;
    const ExperimentOptions design{.seed = context_.seed,
                                   .paths = is_hypercube_ ? paths : context_.paths,
                                   .record_inputs = options.samples != nullptr,
                                   .step_bias = options.step_bias};
    auto next =
        std::make_unique<Simulation>(context_, is_hypercube_ ? LoweredModel(plain_) : std::move(plain_), design);
    if (store_ != nullptr) store_->attach(*next);
    if (is_cheap_to_pause(*next)) run_first_paths(*next, paths, forecast);
    const bool is_whole = advance(*next, paths, forecast);
    if (is_whole || !simulation_) {
      simulation_ = std::move(next);
      laid_out_for_ = paths;
      has_open_samples_ = true;
    }
    return is_whole;
  }

  /// A pause would cost a GPU a launch and the ranks a round trip, and it makes the workers hand in all their sums.
  bool is_cheap_to_pause(const Simulation& simulation) const {
    constexpr int kMostSums = 10'000;
    const ir::Program& program = simulation.plan().experiment.model.program;
    return context_.options.illustrate && !is_hypercube_ && context_.hardware.backend != Backend::Cuda &&
           context_.options.ranks == nullptr && program.columns <= kMostSums &&
           std::reduce(program.tally_sizes.begin(), program.tally_sizes.end(), 0.0) <= kMostSums;
  }

  /// Notes the means at stages that grow fourfold. A pause can idle the workers for one grain, so there are pauses only
  /// while the run is young, or if it has many grains.
  void run_first_paths(Simulation& simulation, std::uint64_t paths, std::uint64_t forecast) {
    constexpr std::uint64_t kManyGrains = 128, kLeastStage = 256, kFirstReplicateRows = 16;
    constexpr double kYoungSeconds = 0.02;
    const Numbering& numbering = context_.numbering;
    std::uint64_t stage = numbering.replicates > 0 ? kFirstReplicateRows * numbering.paths_per_row()
                                                   : numbering.rounded_up(std::max(simulation.grain(), kLeastStage));
    for (; stage <= paths / 3; stage *= 4) {
      if (context_.simulate_seconds > kYoungSeconds && paths / kManyGrains < simulation.grain()) return;
      if (stage <= simulation.paths()) continue;
      if (!simulation.advance(stage, {forecast})) return;
      note_convergence(simulation);
    }
  }

  void note_convergence(const Simulation& simulation) {
    add_convergence_point(simulation.plan(), simulation.totals(), convergence_);
  }

  void illustrate(Result& result) {
    if (!context_.options.illustrate) return;
    result.execution.convergence = std::move(convergence_);
    result.execution.replayed = replay_series(simulation_->plan(), simulation_->code(), context_.seed, result.paths,
                                              context_.stopwatch.seconds());
  }

  bool advance(Simulation& simulation, std::uint64_t paths, std::uint64_t forecast) const {
    return store_ != nullptr ? store_->advance(simulation, paths, forecast, stage_)
                             : simulation.advance(paths, {forecast});
  }

  void finish_samples() {
    if (std::exchange(has_open_samples_, false) && context_.options.samples != nullptr)
      context_.options.samples->finish();
  }

  RunContext& context_;
  RunStore* const store_;
  const bool has_precision_, is_hypercube_;
  LoweredModel plain_;
  std::unique_ptr<Simulation> simulation_;
  double stage_ = 0;
  std::uint64_t laid_out_for_ = 0;
  bool has_open_samples_ = false;
  Shortfall shortfall_;
  std::vector<Convergence> convergence_;
};

}  // namespace

PathError path_error(std::uint64_t path, const Position& at, std::string_view cause) {
  return {path, describe(at, fmt::format("path {} failed: {}", path, cause))};
}

Experiment check_model(const Model& model) {
  const Stopwatch stopwatch;
  const RunOptions options;
  LoweredModel plain = lower(model);
  const RunContext context(model, options, plain, stopwatch);
  ExperimentOptions design{.seed = context.seed, .paths = context.paths};
  if (model.run.multilevel) design.level = 1;
  return design_experiment(model, std::move(plain), design);
}

Result run(const Model& model, const RunOptions& options) {
  const Stopwatch stopwatch;
  LoweredModel plain = lower(model);
  RunContext context(model, options, plain, stopwatch);
  if (context.hardware.backend == Backend::Reference) {
    throw BackendError("the reference back end is run by validation::run_reference");
  }
  RunStore* const store = options.store;
  if (store != nullptr) store->open(context);
  context.report_progress(0, context.paths);
  if (context.column_pilots.empty()) context.column_pilots = pilot_columns(model, plain, context.seed, context.stop());
  Result result = model.run.multilevel                    ? run_multilevel(context, plain)
                  : store != nullptr && store->is_shard() ? store->run_shard(std::move(plain))
                                                          : StagedRun(context, std::move(plain)).result();
  result.seed = context.seed;
  if (options.illustrate) result.execution.scenario = provenance_of(model, options);
  result.execution.compile_seconds = context.compile_seconds;
  result.execution.simulate_seconds = context.simulate_seconds;
  result.execution.total_seconds = stopwatch.seconds();
  if (store != nullptr) store->add_earlier_work(result.execution);
  return result;
}

}  // namespace mcsim
