#include "engine/run/simulation.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "engine/estimate/tally_scales.hpp"

namespace mcsim {
namespace {

/// Short rounds double until they take this long. That decides where a run can be cut, and none of its numbers.
constexpr double kRoundSeconds = 0.2;
constexpr std::uint64_t kMostSamplesHeld = 1 << 20;

/// Ranks wait for each other after every replicate, so their rounds are longer. A stop loses the round that it cuts.
double short_round_seconds(const RunContext& context) {
  if (context.options.ranks == nullptr) return kRoundSeconds;
  const double seconds = kRoundSeconds * static_cast<double>(context.numbering.units_per_row());
  return std::max(kRoundSeconds,
                  context.model.run.time_limit ? std::min(seconds, *context.model.run.time_limit / 20) : seconds);
}

void join_batches(TallySums& tally) {
  const auto size = std::ssize(tally.sums) / kTallyBatches;
  TallySums joined;
  for (auto batch = tally.sums.begin(); batch != tally.sums.end(); batch += size) joined.merge({{batch, batch + size}});
  tally = std::move(joined);
}

}  // namespace

Simulation::Simulation(RunContext& context, LoweredModel plain, const ExperimentOptions& design)
    : context_(context),
      plan_(design_experiment(context.model, std::move(plain), design), context.column_pilots,
            context.options.samples != nullptr),
      design_(design),
      optimised_(std::make_shared<Optimised>(plan_.experiment.model.program)),
      pilot_scales_(pilot_tally_scales(plan_.experiment.model.program, context.seed, &context.stop())),
      has_short_rounds_(plan_.numbering.replicates > 0 || context.options.samples != nullptr) {
  if (context.options.samples != nullptr) context.options.samples->begin(plan_.sample_names);
  start(pilot_scales_);
}

void Simulation::start(std::vector<double> tally_scales) {
  team_.reset();
  const Job job{optimised_->program, optimised_->setup, context_.seed, tally_scales, context_.model.run.skip_failures,
                plan_.folds};
  team_ = std::make_unique<WorkerPool>(job_owning(optimised_, job), context_.hardware, &context_.stop(),
                                       context_.share(job, {design_}));
  totals_ = {std::vector<Totals>(plan_.groups()), std::move(tally_scales)};
  rows_ = first_row_;
  context_.compile_seconds = context_.stopwatch.seconds() - context_.simulate_seconds;
}

void Simulation::resume(std::uint64_t first, std::uint64_t end, RunTotals totals) {
  if (totals.tally_scales != totals_.tally_scales) start(totals.tally_scales);
  first_row_ = first / plan_.numbering.paths_per_row();
  old_rows_ = rows_ = end / plan_.numbering.paths_per_row();
  old_totals_ = totals_ = std::move(totals);
}

void Simulation::pause_every(double seconds, std::function<void()> on_pause) {
  pause_seconds_ = seconds;
  on_pause_ = std::move(on_pause);
}

bool Simulation::advance(std::uint64_t paths, const Outlook& outlook) {
  const std::uint64_t last_row = paths / plan_.numbering.paths_per_row();
  const Outlook whole{std::max(outlook.paths, paths), outlook.done_elsewhere, outlook.total_elsewhere};
  while (rows_ < last_row && !context_.stop()) {
    const Stopwatch stopwatch;
    const std::uint64_t end = end_of_round(last_row);
    Round round = run_round(end, whole);
    if (end - rows_ >= round_rows_) size_rounds(stopwatch.seconds());
    const std::optional<Totals> overflow = std::move(round.overflow);
    const std::uint64_t overflow_end = round.overflow_end;
    if (context_.options.samples != nullptr) send_samples(round);
    keep(std::move(round));
    context_.simulate_seconds += stopwatch.seconds();

    // Start again with a coarser unit if a tally's sums overflowed, or one of its weights.
    std::vector<double> scales = totals_.tally_scales;
    if (std::ranges::any_of(totals_.groups,
                            [&](const Totals& sums) { return shrink_overflowed_scales(sums, scales); })) {
      least_rows_ = std::max(least_rows_, rows_);
      start(scales);
    } else if (overflow) {
      shrink_overflowed_scales(*overflow, scales);
      if (rows_ >= least_rows_) std::tie(old_rows_, old_totals_) = std::pair(rows_, std::move(totals_));
      least_rows_ = std::max(least_rows_, overflow_end);
      start(scales);
    } else if (on_pause_ && rows_ >= least_rows_) {
      on_pause_();
    }
  }
  if (rows_ < least_rows_) {
    rows_ = old_rows_;
    totals_ = old_rows_ > 0 ? old_totals_ : RunTotals{std::vector<Totals>(plan_.groups()), pilot_scales_};
  }
  return rows_ == last_row;
}

/// After a round of round_rows_ that took this long.
void Simulation::size_rounds(double seconds) {
  // If twice the rows took hardly longer, workers stood idle, which costs more than a late pause.
  const bool grows = has_short_rounds_ ? seconds < std::min(short_round_seconds(context_), pause_seconds_ / 2)
                                       : seconds < std::max(pause_seconds_ / 2, 1.3 * half_round_seconds_);
  half_round_seconds_ = grows ? seconds : 0;
  if (grows) round_rows_ *= 2;
}

std::uint64_t Simulation::end_of_round(std::uint64_t last_row) const {
  const std::uint64_t end = plan_.numbering.replicates > 0 ? last_row : std::min(last_row, plan_.group_at(rows_).end);
  if (!has_short_rounds_) return on_pause_ ? std::min(end, rows_ + round_rows_) : end;
  const std::uint64_t samples_a_row = plan_.folds.sampled.size() * plan_.numbering.units_per_row();
  const std::uint64_t rows =
      samples_a_row > 0 ? std::clamp<std::uint64_t>(kMostSamplesHeld / samples_a_row, 1, round_rows_) : round_rows_;
  // Samples that are sent must belong to the result, whichever totals it ends up with.
  const bool is_in_doubt = rows_ + rows > old_rows_ && rows_ + rows < least_rows_;
  return std::min(end, is_in_doubt ? least_rows_ : rows_ + rows);
}

Simulation::Round Simulation::run_round(std::uint64_t end, const Outlook& outlook) {
  const Numbering& numbering = plan_.numbering;
  Round round{end, numbering.replicates > 0 ? 0 : plan_.group_at(rows_).group};
  std::uint64_t done = paths();
  std::optional<std::uint64_t> failed;
  const auto report = [&](const Tick& tick) {
    const std::uint64_t first = first_row_ * numbering.paths_per_row();
    context_.report_progress(outlook.done_elsewhere + done + tick.done * numbering.paths_per_unit - first,
                             outlook.total_elsewhere + outlook.paths - first);
  };
  for (std::uint64_t replicate = 0; replicate < numbering.units_per_row(); ++replicate) {
    const PathRange range{replicate * kReplicateStride + rows_, end - rows_};
    const std::uint64_t after = done + range.count * numbering.paths_per_unit;
    Outcome outcome = team_->run(range, report, (outlook.paths - after) / numbering.paths_per_unit);
    if (outcome.stop && outcome.stop->first_failed && !context_.model.run.skip_failures) {
      // A later replicate has a lower path only in an earlier row.
      failed = outcome.stop->first_failed;
      end = *failed - replicate * kReplicateStride;
      continue;
    }
    if (outcome.totals.paths < range.count && !failed) {
      const std::uint64_t reached = rows_ + outcome.totals.paths;
      round.overflow_end = has_short_rounds_ || !outcome.stop ? end : reached + outcome.stop->paths;
      round.overflow = std::move(outcome.stop);
      round.end = has_short_rounds_ ? rows_ : reached;
      round.parts.clear();
      if (!has_short_rounds_) round.parts.push_back(std::move(outcome.totals));
      return round;
    }
    if (numbering.replicates > 0) std::ranges::for_each(outcome.totals.tallies, join_batches);
    round.parts.push_back(std::move(outcome.totals));
    done = after;
    report({});
  }
  if (failed) fail(*failed);
  return round;
}

void Simulation::send_samples(const Round& round) {
  const std::uint64_t partners = plan_.numbering.paths_per_unit;
  std::vector<double> values(plan_.sample_names.size());
  for (; rows_sampled_ < round.end; ++rows_sampled_) {
    std::uint64_t path = rows_sampled_ * plan_.numbering.paths_per_row();
    for (const Totals& part : round.parts) {
      for (std::uint64_t partner = 0; partner < partners; ++partner) {
        for (std::size_t i = 0; i < values.size(); ++i) {
          values[i] = part.samples.columns[i * partners + partner][rows_sampled_ - rows_];
        }
        context_.options.samples->add(path++, values);
      }
    }
  }
}

void Simulation::keep(Round round) {
  for (std::size_t i = 0; i < round.parts.size(); ++i) {
    Totals& part = round.parts[i];
    part.samples = {};
    if (round.first_group > 0) totals_.groups[0].merge({.tallies = std::exchange(part.tallies, {})});
    Totals& group = totals_.groups[round.first_group + i];
    if (group.paths == 0 && group.tallies.empty()) {
      group = std::move(part);
    } else {
      group.merge(part);
    }
  }
  rows_ = round.end;
}

std::string Simulation::replay_options() const {
  return (context_.model.run.sampling == Sampling::LatinHypercube ? fmt::format(" --paths {}", design_.paths) : "") +
         (design_.level ? fmt::format(" --level {}", *design_.level) : "") + (design_.step_bias ? " --step-bias" : "");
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
  for (int partner = 0; plan_.numbering.paths_per_unit > 1 && partner < 2 && !failure; ++partner) {
    ExperimentOptions alone = design_;
    alone.partner = partner;
    const Experiment experiment = design_experiment(context_.model, lower(context_.model), alone);
    failure = ir::Evaluator(experiment.model.program)
                  .run_path(context_.seed, program_path, {.abort = context_.options.interrupt})
                  .failure;
    if (failure) path += partner;
  }
  if (!failure) failure = explain(program_path);
  PathError error = path_error(path, failure->at, failure->message);
  error.replay_options = replay_options();
  throw PathError(error);
}

std::vector<std::string> Simulation::warnings() const {
  const Numbering& numbering = plan_.numbering;
  std::vector<std::string> warnings;
  std::uint64_t first = rng::kMaxPaths;
  for (const Totals& group : totals_.groups) {
    if (group.first_failed) first = std::min(first, numbering.path_of(*group.first_failed));
  }
  if (first < rng::kMaxPaths) {
    // It gives no file name, since the digest must not depend on where the scenario lies.
    const ir::Failure failure = explain(numbering.program_path(first));
    warnings.push_back(
        fmt::format("{} of {} paths failed and were left out, which may bias the results; the first was path {}{}: {}",
                    totals_.counts().failed_paths * numbering.paths_per_unit, paths(), first,
                    failure.at.line > 0 ? fmt::format(", at line {}", failure.at.line) : "", failure.message));
  }
  for (std::size_t i = 0; i < pilot_scales_.size(); ++i) {
    if (totals_.tally_scales[i] == pilot_scales_[i]) continue;
    warnings.push_back(
        fmt::format("a few weights of tally '{}' are far above the rest, so each was rounded to a multiple of {:.2g}",
                    plan_.experiment.model.tallies[i].name, 1 / totals_.tally_scales[i]));
  }
  return warnings;
}

void Simulation::describe(Execution& execution) const { team_->describe(execution); }

}  // namespace mcsim
