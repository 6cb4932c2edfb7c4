#include "engine/run/simulation.hpp"

#include <fmt/core.h>
#include <malloc.h>

#include <algorithm>
#include <set>
#include <utility>

#include "engine/estimate/tally_scales.hpp"
#include "engine/run/path_error.hpp"

namespace mcsim {
namespace {

constexpr std::uint64_t kMostSamplesHeld = 1 << 20, kWeightsARound = 1 << 21;

/// An input may have the name of an output, and either may be called `path`.
std::vector<std::string> distinct_sample_names(std::vector<std::string> names) {
  std::set<std::string> taken = {"path"};
  for (std::string& name : names) {
    while (!taken.insert(name).second) name += "_";
  }
  return names;
}

/// Short rounds double until they take this long. That decides where a run can be cut, and none of its numbers.
/// Ranks wait for each other at the end of a round, so theirs are longer. A stop loses the round that it cuts.
double short_round_seconds(const RunContext& context) {
  constexpr double kAloneSeconds = 0.2, kOnRanksSeconds = 4;
  if (context.options.ranks == nullptr || context.numbering.replicates == 0) return kAloneSeconds;
  const std::optional<double>& limit = context.model.run.time_limit;
  return limit ? std::clamp(*limit / 20, kAloneSeconds, kOnRanksSeconds) : kOnRanksSeconds;
}

/// The replicates give a tally its error bar, so each needs only the sum of its own batches.
void join_batches(Totals& replicate) {
  for (TallySums& tally : replicate.tallies) tally.join_batches();
}

/// Once a large block has been freed, glibc keeps such blocks for the thread that made them, so each thread would come
/// to hold the room of a whole round's lists. This makes it give them back, as it does when a process starts.
void return_large_blocks() {
#ifdef __GLIBC__
  mallopt(M_MMAP_THRESHOLD, 1 << 18);
  mallopt(M_TRIM_THRESHOLD, 1 << 19);
#endif
}

}  // namespace

Simulation::Simulation(const RunContext& context, const ExperimentOptions& design, std::vector<ColumnPilot> pilots)
    : Simulation(context, context.design(design), std::move(pilots), design.record_inputs) {
  design_ = design;
}

Simulation::Simulation(const RunContext& context, Experiment experiment, std::vector<ColumnPilot> pilots,
                       bool sends_samples)
    : context_(context),
      sends_samples_(sends_samples),
      plan_(std::move(experiment), std::move(pilots), sends_samples),
      optimised_(std::make_shared<Optimised>(plan_.experiment.model.program)),
      pilot_scales_(pilot_tally_scales(plan_.experiment.model.program, context.seed, &context.stop())),
      has_short_rounds_(plan_.numbering.replicates > 0 || sends_samples) {
  // A run has many levels of pairs, and a GPU would spend most of its time on their first rounds.
  if (plan_.experiment.is_pair && !context.options.checkpoint) round_rows_ = kReplicateStride;
  if (sends_samples) context.options.samples->begin(distinct_sample_names(plan_.sample_names));
  start_with(pilot_scales_);
  const auto is_listed = [&](int size) { return job_->job().lists_tally_of(size); };
  if (std::ranges::any_of(optimised_->program.tally_sizes, is_listed)) {
    listed_rows_ = 16;
    return_large_blocks();
  }
}

void Simulation::start_with(std::vector<double> tally_scales) {
  job_ =
      std::make_shared<CompiledJob>(optimised_, Job{optimised_->program, optimised_->setup, context_.seed, tally_scales,
                                                    context_.model.run.skip_failures, plan_.folds, true});
  totals_ = {std::vector<Totals>(plan_.groups()), std::move(tally_scales)};
}

void Simulation::start_at(std::uint64_t path) { first_row_ = rows_ = path / plan_.numbering.paths_per_row(); }

void Simulation::resume(RunState state, const std::string& source) {
  if (state.layout != layout_of(plan_)) {
    refuse_stored(source, fmt::format("the file holds other sums than mcsim {} keeps for this model", version()),
                  "open it with the mcsim that wrote it");
  }
  start_at(state.first_path);
  start_with(state.totals.tally_scales);
  rows_ = state.end_path / plan_.numbering.paths_per_row();
  totals_ = std::move(state.totals);
}

RunState Simulation::state_with(RunTotals totals) const {
  RunState state{first_row_ * plan_.numbering.paths_per_row(),
                 paths(),
                 0,
                 layout_of(plan_),
                 plan_.column_pilots,
                 std::move(totals)};
  state.level = design_ ? design_->level : 0;
  return state;
}

RunState Simulation::state() const { return state_with(totals_); }

void Simulation::lend_state(const std::function<void(RunState&)>& use) {
  RunState state = state_with(std::move(totals_));
  use(state);
  totals_ = std::move(state.totals);
}

Job Simulation::specimen() {
  if (plan_.numbering.replicates == 0) return job_->job();
  if (!with_random_draws_) {
    ExperimentOptions without_points = design_.value();
    without_points.keeps_random_draws = true;
    with_random_draws_ = std::make_unique<Optimised>(context_.design(without_points).model.program);
  }
  return {with_random_draws_->program, with_random_draws_->setup, context_.seed, pilot_scales_};
}

std::uint64_t Simulation::paths_done(std::uint64_t running) const {
  return (rows_ - first_row_) * plan_.numbering.paths_per_row() + running * plan_.numbering.paths_per_unit;
}

std::vector<Pass> Simulation::next(std::uint64_t end) {
  const Numbering& numbering = plan_.numbering;
  const std::uint64_t last_row = end / numbering.paths_per_row();
  if (rows_ >= last_row) return {};
  round_end_ = end_of_round(last_row);
  if (listed_rows_) round_end_ = std::min(round_end_, rows_ + *listed_rows_);
  round_stopwatch_ = {};
  // A GPU takes the replicates in turn, and so few rows leave it nearly empty.
  constexpr std::uint64_t kFewRows = 1024;
  const bool is_thin = plan_.experiment.is_pair && numbering.replicates > 0 && round_end_ - rows_ < kFewRows;
  std::vector<Pass> passes;
  for (std::uint64_t replicate = 0; replicate < numbering.units_per_row(); ++replicate) {
    passes.push_back({.job = job_,
                      .range = {replicate * kReplicateStride + rows_, round_end_ - rows_},
                      .route = is_thin ? Pass::Route::Cores : Pass::Route::Any,
                      .condense = numbering.replicates > 0 ? join_batches : nullptr});
  }
  return passes;
}

std::uint64_t Simulation::end_of_round(std::uint64_t last_row) const {
  const std::uint64_t end = plan_.numbering.replicates > 0 ? last_row : std::min(last_row, plan_.group_at(rows_).end);
  if (!has_short_rounds_) return context_.options.checkpoint ? std::min(end, rows_ + round_rows_) : end;
  const std::uint64_t samples_a_row = plan_.folds.sampled.size() * plan_.numbering.units_per_row();
  const std::uint64_t rows =
      samples_a_row > 0 ? std::clamp<std::uint64_t>(kMostSamplesHeld / samples_a_row, 1, round_rows_) : round_rows_;
  return std::min(end, rows_ + rows);
}

/// Doubles the rounds after one of full size, as long as two of them fit into half of the checkpoint's interval.
void Simulation::size_rounds(double seconds) {
  const RunOptions& options = context_.options;
  const double most = options.checkpoint ? options.checkpoint_seconds / 4 : std::numeric_limits<double>::infinity();
  // If twice the rows took hardly longer, workers stood idle, which costs more than a late checkpoint.
  const double wanted = has_short_rounds_ ? std::min(short_round_seconds(context_), most) : most;
  const bool grows = seconds < std::max(wanted, 1.3 * half_round_seconds_);
  half_round_seconds_ = grows ? seconds : 0;
  if (grows) round_rows_ *= 2;
}

/// Aims the next round at kWeightsARound listed weights, going by this round of so many rows.
void Simulation::size_lists(const std::vector<Outcome>& outcomes, std::uint64_t rows) {
  constexpr double kMostGrowth = 16;
  double weights = 1;
  for (const Outcome& outcome : outcomes) {
    for (const TallySums& tally : outcome.totals.tallies) weights += static_cast<double>(tally.listed.size());
  }
  const double wanted = static_cast<double>(rows) * std::min(kMostGrowth, kWeightsARound / weights);
  listed_rows_ = static_cast<std::uint64_t>(std::clamp(wanted, 1.0, static_cast<double>(rng::kMaxPaths)));
}

void Simulation::accept(std::vector<Outcome> outcomes) {
  const std::uint64_t rows = round_end_ - rows_;
  seconds_ += round_stopwatch_.seconds();
  if (rows >= round_rows_) size_rounds(round_stopwatch_.seconds());
  if (listed_rows_) size_lists(outcomes, rows);
  throw_lowest_failure(outcomes);

  const bool is_whole = std::ranges::all_of(outcomes, [&](const Outcome& o) { return o.totals.paths == rows; });
  if (is_whole || !has_short_rounds_) keep(outcomes, rows_ + outcomes[0].totals.paths);
}

void Simulation::throw_lowest_failure(const std::vector<Outcome>& outcomes) const {
  std::uint64_t lowest = rng::kMaxPaths;
  for (const Outcome& outcome : outcomes) {
    if (!outcome.stop || !outcome.stop->first_failed) continue;
    lowest = std::min(lowest, plan_.numbering.path_of(*outcome.stop->first_failed));
  }
  if (lowest < rng::kMaxPaths) fail(plan_.numbering.program_path(lowest));
}

void Simulation::send_samples(const std::vector<Outcome>& outcomes, std::uint64_t end) {
  const std::uint64_t partners = plan_.numbering.paths_per_unit;
  std::vector<double> values(plan_.sample_names.size());
  for (; rows_sampled_ < end; ++rows_sampled_) {
    std::uint64_t path = rows_sampled_ * plan_.numbering.paths_per_row();
    for (const Outcome& replicate : outcomes) {
      for (std::uint64_t partner = 0; partner < partners; ++partner) {
        for (std::size_t i = 0; i < values.size(); ++i) {
          const double x = replicate.totals.samples.columns[i * partners + partner][rows_sampled_ - rows_];
          values[i] = x == x ? x + 0.0 : kMissing;  // Back ends need not agree on a NaN's bits, or a zero's sign.
        }
        context_.options.samples->add(path++, values);
      }
    }
  }
}

/// Adds the round's totals, which reach to the row `end`, to those of their groups.
void Simulation::keep(std::vector<Outcome>& outcomes, std::uint64_t end) {
  if (sends_samples_) send_samples(outcomes, end);
  const int first_group = plan_.numbering.replicates > 0 ? 0 : plan_.group_at(rows_).group;
  for (std::size_t i = 0; i < outcomes.size(); ++i) {
    Totals& part = outcomes[i].totals;
    part.samples = {};
    if (first_group > 0) totals_.groups[0].merge({.tallies = std::exchange(part.tallies, {})});
    Totals& group = totals_.groups[first_group + i];
    if (group.paths == 0 && group.tallies.empty()) {
      group = std::move(part);
    } else {
      group.merge(part);
    }
  }
  add_listed_weights();
  rows_ = end;
}

void Simulation::add_listed_weights() {
  const int batches = plan_.numbering.replicates > 0 ? 1 : kTallyBatches;
  for (Totals& group : totals_.groups) {
    for (std::size_t i = 0; i < group.tallies.size(); ++i) {
      group.tallies[i].add_listed(batches, optimised_->program.tally_sizes[i], totals_.tally_scales[i]);
    }
  }
}

/// Runs the path again, on the program as it was written.
ir::Failure Simulation::explain(std::uint64_t program_path) const {
  const ir::PathResult again = ir::Evaluator(plan_.experiment.model.program)
                                   .run_path(context_.seed, program_path, {.abort = context_.options.interrupt});
  if (again.failure) return *again.failure;
  return {context_.model.at, again.aborted ? "the search for the cause was interrupted"
                                           : "it does not fail when replayed, which is a fault in mcsim"};
}

void Simulation::fail(std::uint64_t program_path) const {
  std::uint64_t path = plan_.numbering.path_of(program_path);
  std::optional<ir::Failure> failure;
  // A pair fails as one, so each partner is tried alone.
  for (int partner = 0; design_ && plan_.numbering.paths_per_unit > 1 && partner < 2 && !failure; ++partner) {
    ExperimentOptions alone = *design_;
    alone.partner = partner;
    const Experiment experiment = context_.design(alone);
    failure = ir::Evaluator(experiment.model.program)
                  .run_path(context_.seed, program_path, {.abort = context_.options.interrupt})
                  .failure;
    if (failure) path += partner;
  }
  if (!failure) failure = explain(program_path);
  PathError error(path, failure->at, failure->message);
  if (design_ && !design_->is_pair) {
    const bool is_hypercube = context_.model.run.sampling == Sampling::LatinHypercube;
    error.replay_options =
        (is_hypercube ? fmt::format(" --paths {}", design_->paths) : "") +
        (measures_step_error(context_.model, context_.plain) ? fmt::format(" --level {}", design_->level) : "") +
        (design_->step_bias ? " --step-bias" : "");
  }
  throw PathError(error);
}

std::optional<std::uint64_t> Simulation::first_skipped() const {
  std::uint64_t first = rng::kMaxPaths;
  for (const Totals& group : totals().groups) {
    if (group.first_failed) first = std::min(first, plan_.numbering.path_of(*group.first_failed));
  }
  return first < rng::kMaxPaths ? std::optional(first) : std::nullopt;
}

std::vector<std::string> Simulation::warnings() const {
  const Numbering& numbering = plan_.numbering;
  std::vector<std::string> warnings;
  if (const std::optional<std::uint64_t> skipped = first_skipped()) {
    const std::uint64_t first = *skipped;
    // It gives no file name, since a result must not depend on where the scenario lies.
    const ir::Failure failure = explain(numbering.program_path(first));
    warnings.push_back(
        fmt::format("{} of {} paths failed and were left out, which widens the intervals; the first was path {}{}: {}",
                    totals().counts().failed_paths * numbering.paths_per_unit, paths(), first,
                    failure.at.line > 0 ? fmt::format(", at line {}", failure.at.line) : "", failure.message));
  }
  for (std::size_t i = 0; i < plan_.experiment.model.tallies.size(); ++i) {
    if (totals().tally_scales[i] == pilot_scales_[i]) continue;
    warnings.push_back(
        fmt::format("a few weights of tally '{}' are far above the rest, so each was rounded to a multiple of {:.2g}",
                    plan_.experiment.model.tallies[i].name, 1 / totals().tally_scales[i]));
  }
  return warnings;
}

}  // namespace mcsim
