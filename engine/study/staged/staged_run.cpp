#include "engine/study/staged/staged_run.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <optional>
#include <utility>

#include "engine/estimate/precision.hpp"
#include "engine/estimate/summarise.hpp"
#include "engine/run/plot_data.hpp"
#include "engine/run/shards.hpp"
#include "engine/run/simulation.hpp"
#include "engine/study/staged/convergence_pauses.hpp"

namespace mcsim {
namespace {

class StagedRun final : public Procedure {
 public:
  StagedRun(const Model& model, const RunOptions& options)
      : context_(model, options),
        own_(context_.own_paths()),
        has_precision_(std::ranges::any_of(context_.plain.outputs, asks_for_precision, &OutputLayout::requests)),
        is_hypercube_(model.run.sampling == Sampling::LatinHypercube),
        stage_{first_stage()},
        forecast_(end_of(stage_)) {}

  const RunContext& context() const override { return context_; }

  std::vector<Pass> next() override {
    if (!stage_.simulation) {
      pilots_ = pilot_columns(context_.model, context_.plain, context_.seed, context_.stop());
      lay_out();
    }
    while (!status_) {
      std::vector<Pass> passes = pauses_.next(*stage_.simulation, end_of(stage_));
      if (!passes.empty()) return passes;
      status_ = judge();
      if (!status_) begin_next_stage();
    }
    return {};
  }

  void accept(std::vector<Outcome> outcomes) override { pauses_.accept(*stage_.simulation, std::move(outcomes)); }

  Progress progress(std::uint64_t running) const override {
    return {stage_.simulation ? stage_.simulation->paths_done(running) : 0,
            (status_ ? end_of(stage_) : forecast_) - own_.first};
  }

  Findings finish(Execution execution) override {
    if (context_.options.shard) return context_.shard_result(progress(0).done);
    // A hypercube that was cut short gives way to the whole one before it, whose samples are written already.
    const bool falls_back = !status_ && before_.simulation;
    if (!falls_back) finish_samples();
    const Stage& stage = falls_back ? before_ : stage_;
    const Simulation& simulation = *stage.simulation;

    Result result = summarise(context_.model, simulation.plan(), simulation.totals());
    result.seed = context_.seed;
    result.status = status_.value_or(context_.status_when_stopped());
    execution.steps = result.execution.steps;
    result.execution = std::move(execution);
    add_warnings(stage, result);
    if (context_.options.keeps_plot_data) {
      result.execution.scenario = provenance_of(context_.model, context_.options);
      result.execution.convergence = pauses_.take_convergence();
      result.execution.replayed = replay_series(simulation.plan(), simulation.code(), context_.seed, result.paths,
                                                context_.stopwatch.seconds());
    }
    return result;
  }

  StoredFile identity() const override { return context_.identity("checkpoint", context_.model); }

  std::uint64_t revision() const override {
    return earlier_paths_ + (stage_.simulation ? stage_.simulation->paths() - own_.first : 0);
  }

  void save(StoredFile& file, const Execution& execution) override {
    const Stage& stage = stage_.simulation->paths() == 0 && before_.simulation ? before_ : stage_;
    RunState state = stage.simulation->state();
    state.stage = stage.paths;
    save_state(file, std::move(state), execution, context_.model, context_.options.step_bias);
  }

  Execution resume(const StoredFile& file) override {
    if (is_hypercube_) context_.require_same_paths(file, "a Latin hypercube");
    RunState state = load_state(file, context_);
    if (state.stage > 0) stage_.paths = state.stage;
    forecast_ = end_of(stage_);
    pilots_ = std::move(state.column_pilots);
    Execution earlier = state.execution;
    lay_out();
    stage_.simulation->resume(std::move(state), file.path);
    return earlier;
  }

 private:
  struct Stage {
    double paths = 0;  ///< It would end here if there were no cap, and may be infinite.
    std::unique_ptr<Simulation> simulation;
  };

  std::uint64_t within_cap(double paths) const {
    const auto cap = static_cast<double>(own_.first + own_.count);
    return context_.numbering.rounded_up(static_cast<std::uint64_t>(std::min(paths, cap)));
  }
  std::uint64_t end_of(const Stage& stage) const { return within_cap(stage.paths); }

  /// Replicates start from a power of two each. Hypercubes under a time limit grow in stages too, so that it leaves a
  /// whole one.
  double first_stage() const {
    if (!has_precision_ && !(is_hypercube_ && context_.model.run.time_limit)) {
      return std::numeric_limits<double>::infinity();
    }
    std::uint64_t paths = context_.numbering.paths_per_row();
    while (paths < kFirstStagePaths) paths *= 2;
    return static_cast<double>(paths);
  }

  void lay_out() {
    const RunOptions& options = context_.options;
    const ExperimentOptions design{.seed = context_.seed,
                                   .paths = is_hypercube_ && !options.shard ? end_of(stage_) : context_.paths,
                                   .record_inputs = options.samples != nullptr,
                                   .step_bias = options.step_bias};
    stage_.simulation = std::make_unique<Simulation>(context_, design, pilots_);
    stage_.simulation->start_at(own_.first);
    if (!is_hypercube_) pauses_.allow(context_, *stage_.simulation);
  }

  Shortfall shortfall_of(const Simulation& simulation) const {
    return has_precision_ ? find_shortfall(simulation.plan(), simulation.totals()) : Shortfall();
  }

  /// At the end of a stage, gives the run's status, or nothing if it is to go on.
  std::optional<Status> judge() {
    const std::uint64_t paths = end_of(stage_);
    const bool is_at_cap = paths == own_.first + own_.count;
    shortfall_ = shortfall_of(*stage_.simulation);
    if (has_precision_ ? shortfall_.is_met() : is_at_cap) return Status::Complete;
    const bool gives_up =
        shortfall_.is_searching && context_.is_search_over(paths, stage_.simulation->totals().counts().steps);
    return is_at_cap || gives_up ? std::optional(Status::NotConverged) : std::nullopt;
  }

  void begin_next_stage() {
    const std::uint64_t done = end_of(stage_);
    if (context_.options.keeps_plot_data) pauses_.note_stage_end(*stage_.simulation);
    // A hypercube cannot grow, so each of its stages is a new one.
    if (is_hypercube_) {
      finish_samples();
      earlier_paths_ += done;
      before_ = {stage_.paths, std::move(stage_.simulation)};
    }
    stage_.paths =
        has_precision_ ? next_stage(done, shortfall_, context_.model.run.sampling) : 4 * static_cast<double>(done);
    if (is_hypercube_) lay_out();
    // The error of replicates falls faster than the forecast assumes.
    const double factor = context_.numbering.replicates > 0 ? 0 : shortfall_.factor;
    forecast_ = std::max(end_of(stage_), within_cap(static_cast<double>(done) * factor));
  }

  void finish_samples() const {
    if (context_.options.samples != nullptr) context_.options.samples->finish();
  }

  void add_warnings(const Stage& stage, Result& result) const {
    for (std::string& warning : stage.simulation->warnings()) result.warnings.push_back(std::move(warning));
    const Shortfall shortfall = status_ ? shortfall_ : shortfall_of(*stage.simulation);
    result.missed_precision = !shortfall.is_met();
    if (result.missed_precision) result.warnings.push_back(shortfall.warning);
    if (result.paths == context_.paths && context_.paths != context_.paths_asked) {
      result.warnings.push_back(fmt::format("paths was raised from {} to {}, to make {}", context_.paths_asked,
                                            result.paths,
                                            result.replicates > 0 ? "the replicates equal" : "whole pairs"));
    }
    if (is_hypercube_ && result.paths < end_of(stage)) {
      result.warnings.push_back(fmt::format(
          "these paths are part of hypercubes laid out for {}; the estimates hold, but --paths {} gives other numbers",
          end_of(stage), result.paths));
    }
  }

  const RunContext context_;
  const PathRange own_;
  const bool has_precision_, is_hypercube_;
  std::vector<ColumnPilot> pilots_;
  Stage stage_, before_;             // Only hypercubes keep the stage before.
  std::uint64_t earlier_paths_ = 0;  // These were run in the hypercubes before this one.
  std::uint64_t forecast_;
  Shortfall shortfall_;
  std::optional<Status> status_;
  ConvergencePauses pauses_;
};

}  // namespace

std::unique_ptr<Procedure> make_staged_run(const Model& model, const RunOptions& options) {
  return std::make_unique<StagedRun>(model, options);
}

}  // namespace mcsim
