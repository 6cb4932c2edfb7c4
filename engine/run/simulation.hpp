// Runs the paths of one experiment, as far as it is asked to, and keeps their totals.
#pragma once

#include <functional>
#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "engine/estimate/run_totals.hpp"
#include "engine/run/run_context.hpp"

namespace mcsim {

/// What a run is likely to need, for its progress and its choice of hardware.
struct Outlook {
  std::uint64_t paths = 0;  ///< of this simulation in all
  std::uint64_t done_elsewhere = 0, total_elsewhere = 0;
};

class Simulation {
 public:
  /// Designs the experiment, compiles it and starts the back end. Throws InputError and BackendError.
  Simulation(RunContext& context, LoweredModel plain, const ExperimentOptions& design);

  /// Runs on until it has this many paths, which make whole rows. False if the context stopped it first: it then has a
  /// shorter prefix. Throws PathError and BackendError.
  bool advance(std::uint64_t paths, const Outlook& outlook = {});

  /// Before advance(): takes up these totals of the paths from `first` to `end`. No earlier path is ever run.
  void resume(std::uint64_t first, std::uint64_t end, RunTotals totals);
  /// Makes advance() call `on_pause` at most about `seconds` apart, at moments when it could be resumed.
  void pause_every(double seconds, std::function<void()> on_pause);

  /// The end of those that were run, which is also their number unless they started later than path 0.
  std::uint64_t paths() const { return rows_ * plan_.numbering.paths_per_row(); }
  /// The least paths that keep all workers busy.
  std::uint64_t grain() const { return team_->grain() * plan_.numbering.paths_per_unit; }
  const Optimised& code() const { return *optimised_; }
  const RunPlan& plan() const { return plan_; }
  const RunTotals& totals() const { return totals_; }

  /// Those of skipped paths and of tallies that were rounded.
  std::vector<std::string> warnings() const;
  void describe(Execution& execution) const;

 private:
  /// What one round adds to each of its groups.
  struct Round {
    std::uint64_t end = 0;  ///< the row that it reached
    int first_group = 0;
    std::vector<Totals> parts;
    std::optional<Totals> overflow;  ///< of the paths in which a tally's weight did not fit
    std::uint64_t overflow_end = 0;
  };

  void start(std::vector<double> tally_scales);
  std::uint64_t end_of_round(std::uint64_t last_row) const;
  void size_rounds(double seconds);
  Round run_round(std::uint64_t end, const Outlook& outlook);
  void send_samples(const Round& round);
  void keep(Round round);
  std::string replay_options() const;
  ir::Failure explain(std::uint64_t program_path) const;
  [[noreturn]] void fail(std::uint64_t program_path) const;

  RunContext& context_;
  const RunPlan plan_;
  const ExperimentOptions design_;
  const std::shared_ptr<const Optimised> optimised_;
  const std::vector<double> pilot_scales_;
  /// Replicates must be equally long, and samples wait in memory. Then rounds are short, and count only if whole.
  const bool has_short_rounds_;
  std::unique_ptr<WorkerPool> team_;
  RunTotals totals_;
  std::uint64_t first_row_ = 0, rows_ = 0, rows_sampled_ = 0;
  std::uint64_t round_rows_ = 16;
  std::function<void()> on_pause_;
  double pause_seconds_ = std::numeric_limits<double>::infinity();
  double half_round_seconds_ = std::numeric_limits<double>::infinity();  // of the last round, if it was half as long
  // After a tally overflowed: a run of fewer rows would have the old scales, so the old totals stand until then.
  std::uint64_t least_rows_ = 0, old_rows_ = 0;
  RunTotals old_totals_;
};

}  // namespace mcsim
