#include "engine/study/steps/step_levels.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <utility>

#include "base/int128.hpp"
#include "engine/cpu/cpu_backend.hpp"
#include "engine/schedule/worker_pool.hpp"
#include "engine/study/steps/blow_ups.hpp"
#include "rng/math.hpp"

namespace mcsim {

namespace {

bool has_sketches(const RunContext& context) {
  return std::ranges::any_of(context.plain.outputs, &Requests::has_tails, &OutputLayout::requests);
}

}  // namespace

std::vector<ColumnPilot> pilot_columns_on(const RunContext& context, int level) {
  if (level == 0 || !has_sketches(context))
    return pilot_columns(context.model, context.plain, context.seed, context.stop());
  return pilot_columns(context.model, lower(context.model, {.refinement = 1 << level}), context.seed, context.stop());
}

StepLevels::StepLevels(const RunContext& context)
    : context_(context), is_needed_(measures_step_error(context.model, context.plain)) {}

ExperimentOptions StepLevels::design_of(int level) const {
  return {.seed = context_.seed, .level = level, .is_pair = true};
}

/// A core takes longer over a level's sketches than a GPU over its pilot, so idle cores work on the next levels'.
std::vector<ColumnPilot> StepLevels::column_pilots_on(int level) {
  constexpr int kLevelsAhead = 4;
  if (!context_.hardware.needs_gpus() || context_.options.is_sweep_point || !has_sketches(context_))
    return pilot_columns_on(context_, level);
  const int cores = context_.hardware.threads > 0 ? context_.hardware.threads : cpu::usable_cores();
  for (int next = level; next <= level + std::min(kLevelsAhead, cores - 1); ++next) {
    if (pilots_ahead_.contains(next) || (next > level && next > most_level_)) continue;
    pilots_ahead_[next] =
        std::async(std::launch::async | std::launch::deferred, pilot_columns_on, std::cref(context_), next);
  }
  return pilots_ahead_.at(level).get();
}

StepLevels::Pairs& StepLevels::add_pairs(int level, std::optional<std::vector<ColumnPilot>> pilots) {
  if (!pilots) pilots = column_pilots_on(level);
  return all_pairs_.emplace_back(Pairs{level, Simulation(context_, design_of(level), std::move(*pilots))});
}

/// Takes the pairs of this level that have got furthest without passing these paths, or else new ones.
StepLevels::Pairs& StepLevels::pairs_on_the_way_to(int level, std::uint64_t paths) {
  Pairs* best = nullptr;
  for (Pairs& pairs : all_pairs_) {
    const std::uint64_t has = pairs.simulation.paths();
    if (pairs.level == level && has <= paths && (best == nullptr || has > best->simulation.paths())) best = &pairs;
  }
  return best != nullptr ? *best : add_pairs(level);
}

std::vector<Pass> StepLevels::next_of_pilot(std::uint64_t paths) {
  while (!is_planned_for(paths)) {
    // The run's own paths go first then, since `mcsim replay` can show one of those that fails.
    if (failure_) {
      adopt({.base = least_base_, .sample_level = least_base_}, paths);
      break;
    }
    auto answer = plan_steps({context_.model, context_.plain, paths, least_base_, most_level_}, known_);
    if (StepPlan* plan = std::get_if<StepPlan>(&answer)) {
      adopt(std::move(*plan), paths);
      break;
    }
    const PilotRequest request = std::get<PilotRequest>(answer);
    try {
      running_ = &pairs_on_the_way_to(request.level, request.paths);
    } catch (const InputError&) {
      if (request.level == least_base_) throw;
      most_level_ = request.level - 1;  // A path cannot have so many steps.
      continue;
    }
    Simulation& simulation = running_->simulation;
    if (std::vector<Pass> passes = simulation.next(request.paths); !passes.empty()) return passes;
    const std::optional<std::uint64_t> skipped = simulation.first_skipped();
    if (!skipped || !is_blown_up(*running_, *skipped))
      known_[request] = measure_gaps(simulation.plan(), simulation.totals());
  }
  return {};
}

/// Gives the path at which the share of the shard with this number ends. A whole run has all of them.
std::uint64_t StepLevels::end_of_share(const Pairs& pairs, std::uint64_t paths, std::uint64_t shard) const {
  const std::uint64_t shards = context_.options.shard.count, row = pairs.simulation.plan().numbering.paths_per_row();
  return shards == 0 ? paths : static_cast<std::uint64_t>(UInt128{paths / row} * shard / shards) * row;
}

void StepLevels::adopt(StepPlan plan, std::uint64_t paths) {
  plan_ = std::move(plan);
  planned_for_ = paths;
  planned_.clear();
  running_ = nullptr;
  const Shard shard = context_.options.shard;
  if (shard) all_pairs_.clear();
  for (const std::uint64_t wanted : plan_.pairs) {
    Pairs& pairs = pairs_on_the_way_to(plan_.base + static_cast<int>(planned_.size()), wanted);
    if (shard) pairs.simulation.start_at(end_of_share(pairs, wanted, shard.number - 1));
    pairs.end = end_of_share(pairs, wanted, shard.number);
    planned_.push_back(&pairs);
  }
  std::erase_if(all_pairs_, [&](const Pairs& pairs) { return std::ranges::count(planned_, &pairs) == 0; });
}

std::vector<Pass> StepLevels::next() {
  if (failure_) throw PathError(*failure_);
  for (Pairs* pairs : planned_) {
    running_ = pairs;
    if (std::vector<Pass> passes = pairs->simulation.next(pairs->end); !passes.empty()) return passes;
  }
  return {};
}

void StepLevels::accept(std::vector<Outcome> outcomes) {
  try {
    running_->simulation.accept(std::move(outcomes));
  } catch (const PathError& error) {
    if (is_blown_up(*running_, error.path)) return;
    failure_.emplace(error.path, error.at, error.cause + " (among the paths that check the steps)");
  }
}

bool StepLevels::is_blown_up(const Pairs& pairs, std::uint64_t path) {
  return refine_after_failure(design_of(pairs.level), pairs.simulation.plan().numbering, path);
}

bool StepLevels::refine_after_failure(const ExperimentOptions& design, const Numbering& numbering, std::uint64_t path) {
  // If each finer grid mends one path and fails another, as near the edge of a root's domain, refining has no end.
  constexpr int kMostBlowUps = 5;
  if (!is_needed_ || blow_ups_ == kMostBlowUps) return false;
  const std::optional<int> level = level_that_mends(context_, design, numbering, path);
  if (!level || *level > most_level_) return false;
  if (context_.options.shard && planned_for_ > 0) {
    throw InputError(context_.model.at,
                     "a rare path blows up on steps that the pilot found stable, and a shard cannot refine them for "
                     "all the others",
                     fmt::format("give time {} times as many steps, or run without --shard", 1 << *level));
  }
  ++blow_ups_;
  least_base_ = std::max(least_base_, *level);
  planned_for_ = 0;
  return true;
}

void StepLevels::correct(Result& result) const {
  std::list<LevelGaps> gaps;
  std::vector<MeasuredLevel> levels;
  for (const Pairs* pairs : planned_) {
    const Simulation& simulation = pairs->simulation;
    if (simulation.paths() == 0) break;
    const auto known = known_.find({pairs->level, simulation.paths()});
    levels.push_back({simulation.plan(), simulation.totals(),
                      known != known_.end() ? known->second
                                            : gaps.emplace_back(measure_gaps(simulation.plan(), simulation.totals()))});
  }
  correct_for_steps(result, context_.model, context_.plain, plan_.base, levels);
  if (!plan_.is_settled) result.warnings.emplace_back(unsettled_warning(context_.plain));
}

std::pair<double, double> StepLevels::work(std::uint64_t running) const {
  double done = 0, all = 0;
  for (const Pairs* pairs : planned_) {
    const Simulation& simulation = pairs->simulation;
    const double cost = 3 * rng::pow(2.0, pairs->level - plan_.base);
    done += cost * static_cast<double>(simulation.paths_done(pairs == running_ ? running : 0));
    all += cost * static_cast<double>(simulation.paths_done() + pairs->end - std::min(simulation.paths(), pairs->end));
  }
  return {std::min(done, all), all};
}

void StepLevels::save(RunState& state) const {
  for (const Pairs* pairs : planned_) {
    const std::uint64_t wanted = plan_.pairs[state.pairs.size()];
    state.pairs.emplace_back(pairs->simulation.state()).stage = static_cast<double>(wanted);
  }
  state.planned_for = planned_for_;
  state.least_base = least_base_;
  state.is_unsettled = !plan_.is_settled;
}

void StepLevels::resume(RunState& state, const std::string& source) {
  const Shard shard = context_.options.shard;
  plan_ = {.base = state.level, .sample_level = state.level, .is_settled = !state.is_unsettled};
  // With no pairs there was no sound plan.
  planned_for_ = state.pairs.empty() ? 0 : state.planned_for;
  least_base_ = state.least_base;
  for (RunState& stored : state.pairs) {
    const std::uint64_t wanted = plan_.pairs.emplace_back(static_cast<std::uint64_t>(stored.stage));
    Pairs& pairs = *planned_.emplace_back(&add_pairs(stored.level, stored.column_pilots));
    pairs.end = end_of_share(pairs, wanted, shard.number);
    pairs.simulation.resume(std::move(stored), source);
  }
}

int find_sample_level(const Model& model, const RunOptions& options) {
  const RunContext context(model, options);
  StepLevels levels(context);
  const std::uint64_t paths = context.numbering.rounded_up(options.paths.value_or(context.plain.run.paths));
  std::optional<WorkerPool> pool;
  while (!context.stop()) {
    std::vector<Pass> passes = levels.next_of_pilot(paths);
    if (passes.empty()) break;
    if (!pool) pool.emplace(Hardware{std::string(backends().front().name), context.hardware.threads});
    levels.accept(pool->run(std::move(passes), context.stop(), [](const Tick&) { return 0.0; }));
  }
  return levels.plan().sample_level;
}

}  // namespace mcsim
