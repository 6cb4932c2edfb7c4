#include "engine/study/fit/prober.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <string>
#include <utility>

#include "engine/cpu/cpu_backend.hpp"
#include "engine/estimate/tally_scales.hpp"
#include "engine/study/fit/batch_values.hpp"
#include "engine/study/fit/tangents.hpp"

namespace mcsim::fitting {
namespace {

std::string on_line(const Position& at) { return at.line > 0 ? fmt::format(" at line {}", at.line) : ""; }

double grids_of(const Probe& probe) { return static_cast<double>((probe.is_pair ? 3 : 1) << probe.level); }

std::uint64_t units_in_batch(const Probe& probe, const RunPlan& plan) {
  return probe.paths / kFitBatches / plan.numbering.paths_per_unit;
}

}  // namespace

std::string failure_text(const InputError& error) {
  const std::string text = error.what(), place = to_string(error.at()) + ": ";
  const std::size_t first = text.starts_with(place) ? place.size() : 0;
  return fmt::format("the model is refused{}: {}", on_line(error.at()), text.substr(first, text.find('\n') - first));
}

std::string failure_text(const PathError& error) {
  return fmt::format("a path fails{}: {}", on_line(error.at), error.cause);
}

// The search has a seed of its own, which leaves the paths of the user's seed fresh for the closing run.
Prober::Prober(const RunContext& context, const Problem& problem)
    : context_(context),
      problem_(problem),
      seed_(ir::site_key(context.seed, "fit")),
      options_{.seed = seed_, .interrupt = &context.stop()},
      cores_(context.hardware.threads > 0 ? context.hardware.threads : cpu::usable_cores()) {}

std::vector<Pass> Prober::next(std::span<const Probe> wanted) {
  const Probe& probe = wanted.front();
  if (reading_) return {};
  try {
    if (probe.kind == Probe::Kind::Plan) return next_of_pilot(probe);
    if (!job_) compile(wanted);
    if (job_) return next_round(probe);
  } catch (const InputError& error) {
    reading_ = Reading{.failure = failure_text(error)};
  } catch (const PathError& error) {
    reading_ = Reading{.failure = failure_text(error)};
  }
  return {};
}

Reading Prober::take() {
  pilot_.reset();
  job_.reset();
  progress = {};
  return std::exchange(reading_, {}).value();
}

std::vector<Pass> Prober::next_of_pilot(const Probe& probe) {
  if (!pilot_) pilot_ = std::make_unique<Pilot>(problem_.search_model_at(probe.x), options_);
  std::vector<Pass> passes = pilot_->levels.next_of_pilot(probe.paths);
  if (!passes.empty()) return passes;
  pilot_->levels.next();  // It throws if the model itself has failed a pair.
  reading_ = Reading{.plan = pilot_->levels.plan()};
  return {};
}

std::vector<ColumnPilot> Prober::column_pilots(const Probe& probe) {
  if (!problem_.has_levels()) return {};
  if (std::exchange(anchor_, probe.anchor) != probe.anchor) pilots_at_anchor_.clear();
  if (!pilots_at_anchor_.contains(probe.level)) {
    const Model model = problem_.search_model_at(anchor_);
    pilots_at_anchor_[probe.level] = pilot_columns_on(RunContext(model, options_), probe.level);
  }
  return pilots_at_anchor_[probe.level];
}

/// Gives null if the probe asks for tangents that the paths do not have. Several threads may call it at once.
std::shared_ptr<const Prober::Code> Prober::code_of(const Probe& probe, std::vector<ColumnPilot> pilots) const {
  const ExperimentOptions design{.seed = seed_, .paths = probe.paths, .level = probe.level, .is_pair = probe.is_pair};
  std::optional<Experiment> experiment;
  if (probe.kind == Probe::Kind::Tangents) {
    experiment = design_with_tangents(problem_, probe.x, design);
  } else {
    const Model model = problem_.search_model_at(probe.x);
    experiment = design_experiment(model, lower(model), design);
  }
  if (!experiment) return nullptr;
  // The batches tell every covariance, so the sketches need no batches of their own, and no products are summed.
  experiment->batch_column = -1;
  if (!problem_.has_levels()) pilots.resize(experiment->columns.size());
  return std::make_shared<const Code>(RunPlan(std::move(*experiment), std::move(pilots), false));
}

// A short probe takes longer to compile than to run, so other cores compile those that follow and share its pilots.
void Prober::compile_ahead(std::span<const Probe> wanted, const std::vector<ColumnPilot>& pilots) {
  const Probe& first = wanted.front();
  std::erase_if(ahead_, [&](const CodeAhead& ahead) { return std::ranges::count(wanted, ahead.probe) == 0; });
  for (const Probe& probe : wanted.first(std::min<std::size_t>(wanted.size(), cores_)).subspan(1)) {
    const bool shares_pilots = !problem_.has_levels() || (probe.level == first.level && probe.anchor == first.anchor);
    if (probe.kind == Probe::Kind::Plan || !shares_pilots || std::ranges::count(ahead_, probe, &CodeAhead::probe) > 0)
      continue;
    ahead_.push_back(
        {probe, std::async(std::launch::async | std::launch::deferred, &Prober::code_of, this, probe, pilots)});
  }
}

void Prober::compile(std::span<const Probe> wanted) {
  const Probe& probe = wanted.front();
  std::vector<ColumnPilot> pilots = column_pilots(probe);
  compile_ahead(wanted, pilots);
  const auto ahead =
      std::ranges::find_if(ahead_, [&](const CodeAhead& x) { return x.probe == probe && x.code.valid(); });
  code_ = ahead != ahead_.end() ? ahead->code.get() : code_of(probe, std::move(pilots));
  if (!code_) {
    reading_ = Reading{.failure = "the paths have no derivatives"};
    return;
  }
  const RunPlan& plan = code_->plan;
  job_ = std::make_shared<CompiledJob>(code_,
                                       Job{code_->optimised.program, code_->optimised.setup, seed_,
                                           pilot_tally_scales(plan.experiment.model.program, seed_, &context_.stop()),
                                           context_.model.run.skip_failures, Folds{.sketches = plan.folds.sketches}});
  // A checkpoint can be written only between rounds.
  constexpr std::uint64_t kFirstRoundUnits = 64;
  most_units_ = context_.options.checkpoint ? kFirstRoundUnits : kReplicateStride;
}

// Batch b starts where replicate b would, so a larger probe has the paths of a smaller one in the same batches.
std::vector<Pass> Prober::next_round(const Probe& probe) {
  round_units_ = std::min(most_units_, units_in_batch(probe, code_->plan) - progress.units);
  round_stopwatch_ = {};
  // A core runs so many steps in about the time that a GPU takes to load a job.
  constexpr double kFewSteps = 0x1p21;
  const bool is_short =
      static_cast<double>(probe.paths) * grids_of(probe) * steps_on_level_0_.value_or(1) < kFewSteps * cores_;
  std::vector<Pass> passes;
  for (std::uint64_t batch = 0; batch < kFitBatches; ++batch) {
    passes.push_back({.job = job_,
                      .range = {batch * kReplicateStride + progress.units, round_units_},
                      .route = is_short ? Pass::Route::Cores : Pass::Route::Any,
                      .condense = [](Totals& totals) { totals.tallies = {}; }});
  }
  return passes;
}

void Prober::accept(const Probe& probe, std::vector<Outcome> outcomes) {
  if (pilot_) return pilot_->levels.accept(std::move(outcomes));
  for (const Outcome& outcome : outcomes) {
    if (!outcome.stop || !outcome.stop->first_failed) continue;
    reading_ = Reading{.failure = failure_of(*outcome.stop->first_failed)};
    return;
  }
  if (std::ranges::any_of(outcomes, [&](const Outcome& outcome) { return outcome.totals.paths < round_units_; }))
    return;
  RunTotals& totals = progress.totals;
  totals.groups.resize(kFitBatches);
  for (std::size_t b = 0; b < kFitBatches; ++b) totals.groups[b].merge(outcomes[b].totals);
  progress.units += round_units_;
  // The clock decides only where the paths are cut, and none of the numbers.
  if (round_stopwatch_.seconds() < context_.options.checkpoint_seconds / 8) most_units_ *= 4;
  if (progress.units < units_in_batch(probe, code_->plan)) return;
  steps_on_level_0_ = static_cast<double>(totals.counts().steps) / static_cast<double>(probe.paths) / grids_of(probe);
  try {
    reading_ = read_batches(problem_, probe, code_->plan, totals);
  } catch (const InputError& error) {
    reading_ = Reading{.failure = failure_text(error)};
  }
}

std::string Prober::failure_of(std::uint64_t program_path) const {
  const ir::PathResult again =
      ir::Evaluator(code_->plan.experiment.model.program).run_path(seed_, program_path, {.abort = &context_.stop()});
  if (!again.failure) return "a path fails";
  return failure_text(PathError(program_path, again.failure->at, again.failure->message));
}

}  // namespace mcsim::fitting
