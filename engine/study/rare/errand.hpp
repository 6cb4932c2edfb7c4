// What the parts of the learning of a rare event share.
#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "engine/run/run_context.hpp"
#include "engine/run/task.hpp"
#include "engine/study/learning/trials.hpp"
#include "models/lower/rare/steering.hpp"

namespace mcsim::rare {

class Errand {
 public:
  Errand(const RunContext& run_context, TaskRunner& task_runner) : context(run_context), runner(task_runner) {}

  /// Each seed differs from the last, and from the run's.
  std::uint64_t next_seed() { return ir::site_key(context.seed, "<rare> " + std::to_string(seeds_++)); }

  /// Runs fresh units of the trial, and counts their steps.
  Task<Totals> run(const learning::Trial& trial, std::uint64_t units, std::vector<double> starts) {
    std::vector<Pass> passes(1, trial.pass(next_seed(), units, std::move(starts)));
    std::vector<Outcome> outcomes = co_await runner.run(passes);
    steps += outcomes[0].totals.steps;
    co_return std::move(outcomes[0].totals);
  }

  const RunContext& context;
  TaskRunner& runner;
  std::uint64_t steps = 0;

 private:
  int seeds_ = 0;
};

/// It is what a method has found on one grid.
struct Way {
  Steering steering;  ///< Its method is None if the event was not found.
  std::uint64_t regions = 0;
  double steps_a_path = 1, steps_a_unit = 1;  ///< They are of a plain path, and of a steered one with all its copies.
  /// The search came this far, which plain paths do with about this chance.
  double best_progress = 0, chance_of_best = 1;
};

}  // namespace mcsim::rare
