// The cores and GPUs that run one job, and when each of them is brought in.
#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <vector>

#include "engine/result/result.hpp"
#include "engine/schedule/ranks.hpp"
#include "engine/schedule/scheduler.hpp"
#include "models/syntax/model.hpp"

namespace mcsim {

struct Hardware {
  Backend backend = Backend::Auto;
  int threads = 0;           ///< 0 for all that the process may use
  std::vector<int> devices;  ///< empty for the first GPU, which the driver makes the fastest
};

/// Whether a GPU can still save time, when the cores need `seconds_left` more for a program of this size.
bool is_gpu_worth_starting(double seconds_left, std::size_t path_statements);

class WorkerPool {
 public:
  /// Compiles the job and starts the back end, which is the CPU for `auto`. Throws BackendError.
  /// The job's owner must also own its program and setup: a GPU that is no longer needed may outlive the team.
  /// With `shared`, each other rank is one more worker.
  WorkerPool(std::shared_ptr<const Job> job, Hardware hardware, const std::atomic<bool>* interrupt,
             std::shared_ptr<SharedJob> shared = nullptr);

  /// Runs this range on these workers. It may be called again and again. Throws BackendError.
  /// `paths_to_follow` are those expected in later calls, which may make a GPU worth starting.
  Outcome run(PathRange range, const std::function<void(const Tick&)>& on_tick = {}, std::uint64_t paths_to_follow = 0);

  /// The least range that keeps all of it busy.
  std::uint64_t grain() const;

  /// Sets the back end that ran most of the paths, and the devices that ran any.
  void describe(Execution& execution) const;

 private:
  void hire_core();
  void hire_gpus();
  void hire_ranks();
  void consider_gpus(std::uint64_t paths_done, double seconds, std::uint64_t paths_left);

  std::shared_ptr<const Job> job_;
  std::shared_ptr<SharedJob> shared_;
  Hardware hardware_;
  std::size_t statements_;
  double least_range_seconds_;
  std::function<NamedWorker()> make_core_;
  int cores_ = 0, most_cores_ = 0;
  bool has_gpus_ = false;
  std::uint64_t paths_done_ = 0;  // in earlier calls
  double seconds_ = 0;
  Scheduler scheduler_;
};

}  // namespace mcsim
