// A pass is one run of a program over a range of paths. It is all that a procedure can ask of the hardware.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <utility>

#include "engine/backend.hpp"
#include "engine/schedule/worker_rate.hpp"

namespace mcsim {

/// A job, with the workers that have loaded it. They are kept for its next pass, and end with it. It serves one pool.
class CompiledJob {
 public:
  /// `owner` keeps the job's program and setup alive, since a GPU that is still compiling may outlive the run.
  CompiledJob(std::shared_ptr<const void> owner, Job job) : owner_(std::move(owner)), job_(std::move(job)) {}
  const Job& job() const { return job_; }

 private:
  friend class SchedulerState;
  struct Loaded {
    std::unique_ptr<Worker> worker;  ///< It is null while its thread is still compiling.
    WorkerRate rate;
  };

  std::shared_ptr<const void> owner_;
  Job job_;
  std::mutex compiling_;
  WorkerFactory on_cores_;                 // All cores share it.
  std::map<std::size_t, Loaded> workers_;  // The key is the number of the pool's thread.
};

struct Pass {
  enum class Route {
    Any,
    Cores,  ///< The pass is too short to be worth a kernel of its own on a GPU or another rank.
    Small,  ///< The pass starts at path 0 and may share a GPU launch with others. It must be alone in its batch.
  };

  std::shared_ptr<CompiledJob> job;
  PathRange range;  ///< An empty range only loads the job, which tells its grain.
  Route route = Route::Any;
  /// If set, it makes the totals smaller as soon as the pass ends, so that a batch of many passes fits in memory.
  void (*condense)(Totals&) = nullptr;
};

/// What came of a pass.
struct Outcome {
  /// These cover a whole prefix of the range: all of it, unless the pass was stopped or has a `stop`.
  Totals totals;
  /// These cover the paths next after that prefix, if one failed and may not be skipped.
  std::optional<Totals> stop;
  std::uint64_t grain = 0;  ///< The fewest paths that keep all the job's workers busy.
};

/// Gives what one worker would have given for the whole range, so that its caller finds the same stop.
inline Totals as_one_range(Outcome outcome) {
  if (!outcome.stop) return std::move(outcome.totals);
  outcome.stop->paths += outcome.totals.paths;
  return std::move(*outcome.stop);
}

}  // namespace mcsim
