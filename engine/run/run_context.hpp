// What the parts of one run share: its settings, its clock, and the flag that ends it.
#pragma once

#include <atomic>
#include <memory>

#include "base/stopwatch.hpp"
#include "engine/estimate/run_plan.hpp"
#include "engine/run/run.hpp"
#include "engine/schedule/worker_pool.hpp"

namespace mcsim {

/// The options, or else the model's `run` section.
Hardware hardware_of(const Model& model, const RunOptions& options, const LoweredModel& plain);

/// A job that keeps alive what it refers to.
std::shared_ptr<const Job> job_owning(const std::shared_ptr<const Optimised>& code, Job job);

class RunContext {
 public:
  /// `started` is when the run began, which the time limit counts from. Throws InputError and BackendError.
  RunContext(const Model& scenario, const RunOptions& run_options, const LoweredModel& plain, const Stopwatch& started);
  ~RunContext();

  /// Set by an interrupt, or when the time is up.
  const std::atomic<bool>& stop() const;
  /// Of a run that stop() ended.
  Status status_when_stopped() const;
  /// For a WorkerPool. Null if the run has no other ranks.
  std::shared_ptr<SharedJob> share(const Job& job, const Recipe& recipe) const;
  void report_progress(std::uint64_t done, std::uint64_t total) const;
  /// Whether a search for the first hits has gone on long enough. It has no end but the cap, if the user set one.
  bool is_search_over(std::uint64_t paths, std::uint64_t steps) const;

  const Model& model;
  const RunOptions& options;
  const Stopwatch& stopwatch;
  const std::uint64_t seed;
  const Hardware hardware;
  const Numbering numbering;
  const std::uint64_t paths_asked;  ///< with a precision, the cap
  const std::uint64_t paths;        ///< the same in whole rows
  std::vector<ColumnPilot> column_pilots;
  double simulate_seconds = 0, compile_seconds = 0;

 private:
  class Deadline;
  std::unique_ptr<Deadline> deadline_;
  const std::atomic<bool> never_ = false;
};

}  // namespace mcsim
