// Spreads ranges of paths over workers. It knows nothing of models or back ends.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "engine/schedule/prefix_merger.hpp"
#include "engine/worker.hpp"

namespace mcsim {

struct NamedWorker {
  std::unique_ptr<Worker> worker;
  std::string device;
};

struct WorkerPlan {
  /// Called on the worker's own thread. It must own all that it uses: nobody waits for a GPU that is still starting.
  std::function<NamedWorker()> make;
  bool is_gpu = false;
  /// If it throws, the others do its work. At least one worker must not be optional.
  bool optional = false;
  double range_seconds = 0.01;
  bool is_rank = false;  ///< it stands for another process
};

struct WorkerReport {
  std::string device;
  bool is_gpu = false;
  std::uint64_t paths = 0;
};

/// How far a run has come.
struct Tick {
  std::uint64_t done = 0;         ///< paths, not all of them in the prefix yet
  std::uint64_t grains_left = 0;  ///< the ranges of the smallest size that are still to be handed out
  double seconds = 0;
};

/// Each worker has a thread, and takes consecutive ranges from a shared cursor. Call it from one thread.
class Scheduler {
 public:
  /// Once `interrupt` is set, each call returns soon with what it has. It may be null.
  Scheduler(bool skip_failures, const std::atomic<bool>* interrupt);
  Scheduler(const Scheduler&) = delete;
  Scheduler& operator=(const Scheduler&) = delete;
  ~Scheduler();

  /// Returns at once; the worker joins in when it is ready. It may be called from on_tick.
  void add_worker(WorkerPlan plan);
  /// Waits for the workers that are not optional. Throws what one of them threw.
  void wait_until_ready();

  /// May be called again and again; the workers and their measured rates are kept. Throws what a worker threw.
  /// on_tick is called on this thread, first after half a millisecond and then up to 20 ms apart.
  Outcome run(PathRange range, const std::function<void(const Tick&)>& on_tick = {});

  /// The largest of the workers that are ready.
  std::uint64_t grain() const;
  /// Of the workers in this process that have run any paths.
  std::vector<WorkerReport> reports() const;

 private:
  class State;
  std::shared_ptr<State> state_;
};

/// Whether a GPU that was no longer needed is still starting. The process must then end without running destructors,
/// which would pull the driver and the compiler from under it.
bool has_abandoned_workers();

}  // namespace mcsim
