// The paths of one experiment, as passes, and the totals that come of them. Most procedures are built on it.
#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "engine/run/run_context.hpp"
#include "engine/schedule/pass.hpp"
#include "engine/store/run_state.hpp"

namespace mcsim {

/// It runs in rounds. A round has one pass, or one for each replicate, and ends where the run could be saved.
class Simulation {
 public:
  /// Designs this experiment on the context's model, and optimises it. If it records the inputs, its paths go to the
  /// context's samples. Throws InputError.
  Simulation(const RunContext& context, const ExperimentOptions& design, std::vector<ColumnPilot> pilots);
  /// Takes an experiment of the procedure's own making, whose paths `mcsim replay` cannot show.
  Simulation(const RunContext& context, Experiment experiment, std::vector<ColumnPilot> pilots = {},
             bool sends_samples = false);

  /// Before the first round, makes the paths start here and not at 0.
  void start_at(std::uint64_t path);
  /// Before the first round, takes up what state() gave. Throws an InputError that names the file `source`.
  void resume(RunState state, const std::string& source);
  RunState state() const;
  /// Shows the same state to `use`, with no copy of the totals.
  void lend_state(const std::function<void(RunState&)>& use);

  /// Gives the next round on the way to the path `end`, which ends a row, or no passes once it is there.
  std::vector<Pass> next(std::uint64_t end);
  /// Takes the outcomes of that round, which may be cut short. Throws PathError.
  void accept(std::vector<Outcome> outcomes);
  /// Gives a pass of no paths, whose outcome tells the grain. accept() must not be given that.
  Pass loading_pass() const { return {job_, {}}; }

  /// The end of the paths that totals() covers, which is also their number unless they start later than path 0.
  std::uint64_t paths() const { return rows_ * plan_.numbering.paths_per_row(); }
  const RunTotals& totals() const { return totals_; }
  /// The number of paths that are done, if the round under way has done `running` units.
  std::uint64_t paths_done(std::uint64_t running = 0) const;
  /// The time that its rounds have taken.
  double seconds() const { return seconds_; }
  const Optimised& code() const { return *optimised_; }
  const RunPlan& plan() const { return plan_; }
  /// Gives the job that summarise() needs. It lasts as long as this does.
  Job specimen();

  bool sends_samples() const { return sends_samples_; }
  /// Gives the lowest of the paths that failed and were left out.
  std::optional<std::uint64_t> first_skipped() const;
  /// Tells of skipped paths, and of tallies that release 0.1 rounded.
  std::vector<std::string> warnings() const;

 private:
  RunState state_with(RunTotals totals) const;
  void start_with(std::vector<double> tally_scales);
  std::uint64_t end_of_round(std::uint64_t last_row) const;
  void size_rounds(double seconds);
  void size_lists(const std::vector<Outcome>& outcomes, std::uint64_t rows);
  void throw_lowest_failure(const std::vector<Outcome>& outcomes) const;
  void send_samples(const std::vector<Outcome>& outcomes, std::uint64_t end);
  void keep(std::vector<Outcome>& outcomes, std::uint64_t end);
  void add_listed_weights();
  ir::Failure explain(std::uint64_t program_path) const;
  [[noreturn]] void fail(std::uint64_t program_path) const;

  const RunContext& context_;
  const bool sends_samples_;
  const RunPlan plan_;
  std::optional<ExperimentOptions> design_;
  const std::shared_ptr<const Optimised> optimised_;
  const std::vector<double> pilot_scales_;
  /// Replicates must be equally long, and samples wait in memory. Then rounds are short, and count only if whole.
  const bool has_short_rounds_;
  std::shared_ptr<CompiledJob> job_;
  RunTotals totals_;
  std::uint64_t first_row_ = 0, rows_ = 0, rows_sampled_ = 0;

  std::unique_ptr<Optimised> with_random_draws_;  // It is made for the specimen of stratified paths.
  std::uint64_t round_rows_ = 16, round_end_ = 0;
  /// Where the cores list the weights of a tally, a round has at most this many rows, so that the lists stay short.
  std::optional<std::uint64_t> listed_rows_;
  Stopwatch round_stopwatch_;
  double seconds_ = 0;
  double half_round_seconds_ =
      std::numeric_limits<double>::infinity();  // The last round took this, if it was half as long.
};

}  // namespace mcsim
