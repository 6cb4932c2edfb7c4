#include "engine/study/staged/staged_run.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <limits>
#include <map>
#include <optional>
#include <utility>

#include "engine/estimate/learning_errors.hpp"
#include "engine/estimate/precision.hpp"
#include "engine/estimate/summarise.hpp"
#include "engine/estimate/weighted_results.hpp"
#include "engine/run/plot_data.hpp"
#include "engine/run/shards.hpp"
#include "engine/run/simulation.hpp"
#include "engine/study/staged/convergence_pauses.hpp"
#include "engine/study/steps/step_levels.hpp"
#include "engine/study/table_ends.hpp"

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

  // The parts run in turn, so that the same failing path is met however the paths were cut into passes.
  std::vector<Pass> next() override {
    while (!status_) {
      running_ = Part::Levels;
      if (auto passes = levels_.next_of_pilot(whole_paths()); !passes.empty()) return passes;
      lay_out();
      running_ = Part::Own;
      if (auto passes = pauses_.next(*stage_.simulation, end_of(stage_)); !passes.empty()) return passes;
      running_ = Part::Levels;
      if (auto passes = levels_.next(); !passes.empty()) return passes;
      running_ = Part::Samples;
      if (auto passes = samples_ ? samples_->next(end_of(stage_)) : std::vector<Pass>(); !passes.empty()) return passes;
      status_ = judge();
      if (!status_) begin_next_stage();
    }
    return {};
  }

  void accept(std::vector<Outcome> outcomes) override {
    if (running_ == Part::Samples) return samples_->accept(std::move(outcomes));
    const bool has_paths =
        std::ranges::any_of(outcomes, [](const Outcome& outcome) { return outcome.totals.paths > 0; });
    if (has_paths && levels_.is_planned_for(whole_paths())) ++revision_;
    if (running_ == Part::Levels) return levels_.accept(std::move(outcomes));
    try {
      pauses_.accept(*stage_.simulation, std::move(outcomes));
    } catch (const PathError& error) {
      if (!levels_.refine_after_failure(design_on(stage_.level), context_.numbering, error.path)) throw;
    }
  }

  /// The pairs of grids count by their share of the steps.
  Progress progress(std::uint64_t running) const override {
    const std::uint64_t total = (status_ ? end_of(stage_) : forecast_) - own_.first;
    const std::uint64_t done =
        stage_.simulation ? stage_.simulation->paths_done(running_ == Part::Own ? running : 0) : 0;
    const auto [pairs_done, pairs] = levels_.work(running_ == Part::Levels ? running : 0);
    const auto own = static_cast<double>(end_of(stage_) - own_.first);
    if (!running_ || (pairs_done == pairs && done == end_of(stage_) - own_.first)) return {done, total};
    return {
        pairs == 0 ? done : static_cast<std::uint64_t>((static_cast<double>(done) + pairs_done) * own / (own + pairs)),
        total};
  }

  Findings finish(Execution execution) override {
    if (context_.options.shard) return context_.shard_result(progress(0).done);
    // A hypercube that was cut short gives way to the whole one before it, whose samples are written already.
    const bool falls_back = !status_ && before_;
    if (!falls_back) finish_samples();
    if (!falls_back && !stage_.simulation) lay_out();
    Result result = falls_back ? std::move(*before_) : result_so_far();
    result.status = status_.value_or(context_.status_when_stopped());
    execution.steps = result.execution.steps;
    execution.private_steps = result.execution.private_steps;
    result.execution = std::move(execution);
    if (!context_.options.is_sweep_point) {
      warn_of_table_ends(context_.model, context_.seed, result.paths, context_.stop(), result.warnings);
    }
    if (context_.options.keeps_plot_data) add_plot_data(result);
    return result;
  }

  StoredFile identity() const override { return context_.identity("checkpoint", context_.model); }

  std::uint64_t revision() const override { return revision_; }

  void save(StoredFile& file, const Execution& execution) override {
    const bool keeps_earlier = state_before_ && (!stage_.simulation || stage_.simulation->paths() == 0);
    const auto write = [&](RunState& state) {
      save_state(file, state, execution, context_.model, context_.options.step_bias);
    };
    keeps_earlier ? write(*state_before_) : lend_state(write);
  }

  Execution resume(const StoredFile& file) override {
    if (is_hypercube_) context_.require_same_paths(file, "a Latin hypercube");
    RunState state = load_state(file, context_);
    if (state.stage > 0) stage_.paths = state.stage;
    forecast_ = end_of(stage_);
    pilots_[state.level] = std::move(state.column_pilots);
    Execution earlier = state.execution;
    levels_.resume(state, file.path);
    lay_out();
    ++revision_;
    stage_.simulation->resume(std::move(state), file.path);
    return earlier;
  }

 private:
  enum class Part { Levels, Own, Samples };

  struct Stage {
    double paths = 0;  ///< It would end here if there were no cap, and may be infinite.
    std::unique_ptr<Simulation> simulation;
    int level = 0;
  };

  std::uint64_t within_cap(double paths) const {
    const auto cap = static_cast<double>(own_.first + own_.count);
    return context_.numbering.rounded_up(static_cast<std::uint64_t>(std::min(paths, cap)));
  }
  std::uint64_t end_of(const Stage& stage) const { return within_cap(stage.paths); }
  /// Gives the paths that the steps are planned for, which are those of all shards.
  std::uint64_t whole_paths() const { return context_.options.shard ? context_.paths : end_of(stage_); }

  /// Replicates start from a power of two each. Under a time limit a run grows in stages too, if it must leave a whole
  /// hypercube, or steps that suit the paths which it gets done.
  double first_stage() const {
    const bool needs_stages = is_hypercube_ || measures_step_error(context_.model, context_.plain);
    if (!has_precision_ && !(needs_stages && context_.model.run.time_limit)) {
      return std::numeric_limits<double>::infinity();
    }
    std::uint64_t paths = context_.numbering.paths_per_row();
    while (paths < kFirstStagePaths) paths *= 2;
    return static_cast<double>(paths);
  }

  ExperimentOptions design_on(int level) const {
    const RunOptions& options = context_.options;
    return {.seed = context_.seed,
            .paths = is_hypercube_ && !options.shard ? end_of(stage_) : context_.paths,
            .record_inputs = options.samples != nullptr && level == levels_.plan().sample_level,
            .step_bias = options.step_bias && level == levels_.plan().base,
            .level = level};
  }

  std::unique_ptr<Simulation> simulation_on(int level) {
    if (!pilots_.contains(level)) pilots_[level] = pilot_columns_on(context_, level);
    return std::make_unique<Simulation>(context_, design_on(level), pilots_[level]);
  }

  /// Makes the simulations that the plan of the steps calls for, unless they are there.
  void lay_out() {
    const StepPlan& plan = levels_.plan();
    const bool has_samples = context_.options.samples != nullptr;
    if (!stage_.simulation || stage_.level != plan.base ||
        stage_.simulation->sends_samples() != design_on(plan.base).record_inputs) {
      if (stage_.simulation) pauses_ = {};
      stage_.level = plan.base;
      stage_.simulation = simulation_on(plan.base);
      stage_.simulation->start_at(own_.first);
      if (!is_hypercube_) pauses_.allow(context_, *stage_.simulation);
    }
    if (!has_samples || plan.sample_level == plan.base) return samples_.reset();
    if (!samples_ || std::exchange(sample_level_, plan.sample_level) != plan.sample_level) {
      samples_ = simulation_on(sample_level_ = plan.sample_level);
    }
  }

  void lend_state(const std::function<void(RunState&)>& use) {
    stage_.simulation->lend_state([&](RunState& state) {
      state.stage = stage_.paths;
      levels_.save(state);
      use(state);
    });
  }

  Result summary() const {
    Result result = summarise(context_.model, stage_.simulation->plan(), stage_.simulation->totals(),
                              [this] { return stage_.simulation->specimen(); });
    levels_.correct(result);
    allow_for_learning(result, context_.model);
    return result;
  }

  Shortfall find_shortfall(const Result& result) const {
    if (!has_precision_) return {};
    Shortfall shortfall = mcsim::find_shortfall(stage_.simulation->plan(), stage_.simulation->totals(), result);
    if (!rare_complaint(result).empty()) shortfall.is_searching = true;
    return shortfall;
  }

  Result result_so_far() {
    Result result = status_ && judged_ ? std::move(*judged_) : summary();
    result.seed = context_.seed;
    result.correlations = context_.plain.input_correlations();
    add_warnings(result);
    return result;
  }

  void add_plot_data(Result& result) {
    Execution& execution = result.execution;
    execution.scenario = provenance_of(context_.model, context_.options);
    execution.convergence = pauses_.take_convergence();
    if (!stage_.simulation) return;
    const Simulation& simulation = *stage_.simulation;
    if (!levels_.plan().pairs.empty() || context_.model.rare)
      move_to_result(execution.convergence, simulation.plan(), simulation.totals(), result);
    execution.replayed =
        replay_series(simulation.plan(), simulation.code(), context_.seed, result.paths, context_.stopwatch.seconds());
  }

  /// At the end of a stage, gives the run's status, or nothing if it is to go on.
  std::optional<Status> judge() {
    const std::uint64_t paths = end_of(stage_);
    const bool is_at_cap = paths == own_.first + own_.count;
    const bool is_rare = context_.model.rare && !context_.options.shard;
    if (has_precision_ || is_rare) shortfall_ = find_shortfall(judged_.emplace(summary()));
    if (is_rare && !rare_complaint(*judged_).empty()) {
      const bool is_over = is_at_cap || judged_->rare->method == RareMethod::None ||
                           context_.is_search_over(paths, judged_->execution.steps);
      return is_over ? std::optional(Status::NotConverged) : std::nullopt;
    }
    // The length of a path is only estimated, so a run that is near its floor has reached it.
    const bool is_long_enough =
        is_at_cap || context_.model.is_of_stream_1 || static_cast<double>(paths) >= 0.9 * least_paths();
    if (has_precision_ ? shortfall_.is_met() && is_long_enough : is_at_cap) return Status::Complete;
    const bool gives_up =
        (shortfall_.is_searching && context_.is_search_over(paths, stage_.simulation->totals().counts().steps)) ||
        (shortfall_.is_up_to_steps && (!levels_.plan().is_settled || context_.model.rare)) ||
        (is_long_enough && shortfall_.least_paths > static_cast<double>(own_.first + own_.count));
    return is_at_cap || gives_up ? std::optional(Status::NotConverged) : std::nullopt;
  }

  /// Under `rare`, the few paths that look for other regions must have had their turn.
  double least_paths() const {
    constexpr double kLeastSteeredPaths = 4096;
    if (context_.model.rare) return kLeastSteeredPaths;
    return least_precise_paths(stage_.simulation->totals().counts(), context_.numbering.paths_per_unit);
  }

  /// Sobol points keep to powers of two.
  double stage_on_the_way_to(double floor, std::uint64_t done) const {
    auto paths = static_cast<double>(done);
    while (context_.model.run.sampling == Sampling::Sobol && paths < floor) paths *= 2;
    return std::max(paths, floor);
  }

  void begin_next_stage() {
    const std::uint64_t done = end_of(stage_);
    const double floor = least_paths();
    if (context_.options.keeps_plot_data) pauses_.note_stage_end(*stage_.simulation);
    // A hypercube cannot grow, so each of its stages is a new one.
    if (is_hypercube_) {
      finish_samples();
      before_ = result_so_far();
      lend_state([&](const RunState& state) { state_before_ = state; });
      stage_.simulation.reset();
      samples_.reset();
    }
    stage_.paths =
        has_precision_ ? next_stage(done, shortfall_, context_.model.run.sampling) : 4 * static_cast<double>(done);
    if (has_precision_ && shortfall_.is_met()) stage_.paths = std::max(stage_.paths, stage_on_the_way_to(floor, done));
    // The error of replicates falls faster than the forecast assumes.
    const double factor = context_.numbering.replicates > 0 ? 0 : shortfall_.factor;
    forecast_ = std::max(end_of(stage_), within_cap(static_cast<double>(done) * factor));
  }

  void finish_samples() const {
    if (context_.options.samples != nullptr) context_.options.samples->finish();
  }

  void add_warnings(Result& result) const {
    for (std::string& warning : stage_.simulation->warnings()) result.warnings.push_back(std::move(warning));
    const Shortfall shortfall = status_ ? shortfall_ : find_shortfall(result);
    result.missed_precision = !shortfall.is_met();
    if (std::string complaint = rare_complaint(result); !complaint.empty()) {
      result.missed_precision = true;
      result.warnings.push_back(std::move(complaint));
    } else if (result.missed_precision) {
      result.warnings.push_back(shortfall.warning);
    }
    if (result.paths == context_.paths && context_.paths != context_.paths_asked) {
      result.warnings.push_back(fmt::format("paths was raised from {} to {}, to make {}", context_.paths_asked,
                                            result.paths,
                                            result.replicates > 0 ? "the replicates equal" : "whole pairs"));
    }
    if (is_hypercube_ && result.paths < end_of(stage_)) {
      result.warnings.push_back(fmt::format(
          "these paths are part of hypercubes laid out for {}; the estimates hold, but --paths {} gives other numbers",
          end_of(stage_), result.paths));
    }
  }

  const RunContext context_;
  const PathRange own_;
  const bool has_precision_, is_hypercube_;
  std::map<int, std::vector<ColumnPilot>> pilots_;  // The key is the level.
  StepLevels levels_{context_};
  Stage stage_;
  std::unique_ptr<Simulation> samples_;  // There is one if the samples need shorter steps than the run's own paths.
  int sample_level_ = 0;
  std::optional<Part> running_;
  std::optional<Result> before_;  // Only hypercubes keep the stage before.
  std::optional<RunState> state_before_;
  std::uint64_t revision_ = 0;
  std::uint64_t forecast_;
  std::optional<Result> judged_;  // It is the summary of the last stage that a precision was judged at.
  Shortfall shortfall_;
  std::optional<Status> status_;
  ConvergencePauses pauses_;
};

}  // namespace

std::unique_ptr<Procedure> make_staged_run(const Model& model, const RunOptions& options) {
  return std::make_unique<StagedRun>(model, options);
}

}  // namespace mcsim
