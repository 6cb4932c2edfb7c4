// The pairs of grids by which a run measures its step error: first the pilot that plans them, and then the rest.
#pragma once

#include <future>
#include <list>
#include <map>

#include "engine/estimate/steps/correction.hpp"
#include "engine/estimate/steps/planner.hpp"
#include "engine/run/path_error.hpp"
#include "engine/run/simulation.hpp"

namespace mcsim {

/// For a model with no step error it has no passes, and its plan is the model's own steps.
class StepLevels {
 public:
  explicit StepLevels(const RunContext& context);

  /// Gives the pilot's next passes for a run of this many paths, or none once plan() is the plan for it.
  std::vector<Pass> next_of_pilot(std::uint64_t paths);
  /// Gives the next passes of the plan's pairs, or none once they are done or a blow-up calls for a new plan. Throws
  /// the PathError of a pair that the model itself has failed.
  std::vector<Pass> next();
  /// Takes the outcomes of either.
  void accept(std::vector<Outcome> outcomes);

  bool is_planned_for(std::uint64_t paths) const { return !is_needed_ || planned_for_ == paths; }
  const StepPlan& plan() const { return plan_; }
  /// Takes a path that has failed. If shorter steps mend it, it calls for a new plan and says so.
  bool refine_after_failure(const ExperimentOptions& design, const Numbering& numbering, std::uint64_t path);

  /// Adds what the levels have shown so far to the result of the plan's base.
  void correct(Result& result) const;
  /// Gives the pairs' steps so far and in all, in paths on the plan's base. The pass under way has done `running`
  /// units.
  std::pair<double, double> work(std::uint64_t running) const;

  void save(RunState& state) const;
  /// Takes the pairs out of a stored state, which was read from the file `source`.
  void resume(RunState& state, const std::string& source);

 private:
  struct Pairs {
    int level = 0;
    Simulation simulation;
    std::uint64_t end = 0;  ///< It is to run up to this path.
  };

  ExperimentOptions design_of(int level) const;
  std::vector<ColumnPilot> column_pilots_on(int level);
  Pairs& add_pairs(int level, std::optional<std::vector<ColumnPilot>> pilots = {});
  Pairs& pairs_on_the_way_to(int level, std::uint64_t paths);
  std::uint64_t end_of_share(const Pairs& pairs, std::uint64_t paths, std::uint64_t shard) const;
  void adopt(StepPlan plan, std::uint64_t paths);
  bool is_blown_up(const Pairs& pairs, std::uint64_t path);

  const RunContext& context_;
  const bool is_needed_;
  int least_base_ = 0, most_level_ = kMostHalvings - 2, blow_ups_ = 0;
  PilotResults known_;
  std::map<int, std::shared_future<std::vector<ColumnPilot>>> pilots_ahead_;  // The key is the level.
  std::list<Pairs> all_pairs_;
  StepPlan plan_;
  std::uint64_t planned_for_ = 0;  // It is 0 while a new plan is called for.
  std::vector<Pairs*> planned_;
  Pairs* running_ = nullptr;
  std::optional<PathError> failure_;  // The model itself has failed a pair.
};

/// Runs the pilot on workers of its own, and gives the level whose single paths stand for the model in a run.
int find_sample_level(const Model& model, const RunOptions& options);

/// Gives what is known of the columns before a run on this level.
std::vector<ColumnPilot> pilot_columns_on(const RunContext& context, int level);

}  // namespace mcsim
