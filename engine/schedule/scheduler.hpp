// Spreads passes over threads, each of which drives one core, GPU or rank. It knows nothing of models or back ends.
#pragma once

#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "engine/schedule/pass.hpp"

namespace mcsim {

struct ThreadPlan {
  /// It is called on the new thread, and must own all that it uses: nobody waits for a GPU that is still starting.
  std::function<std::shared_ptr<Device>()> open;
  DeviceKind kind = DeviceKind::Core;
  /// If an optional thread's device fails, the others do its work, and so they do for a GPU that is slow. No pass
  /// starts until all other threads have loaded it.
  bool optional = false;
  double range_seconds = 0.01;  ///< How long one range should take.
};

struct ThreadReport {
  std::string device;
  DeviceKind kind = DeviceKind::Core;
  std::uint64_t paths = 0;
};

/// How the work stands while the caller waits.
struct Tick {
  std::uint64_t paths_done = 0, paths = 0;  ///< These are of the oldest batch that is still open.
  std::size_t cores_wanted = 0;             ///< So many more cores would find work.
  std::size_t jobs = 0;                     ///< So many jobs have run on a core.
  bool has_small_passes = false;
  std::shared_ptr<const CompiledJob> job;  ///< It is the one that was submitted last.
};

class SchedulerState;

/// A batch is the passes that are submitted together. submit() and allow_parts() may be called from any thread, and the
/// other members from one.
class Scheduler {
 public:
  using Then = std::function<void(std::vector<Outcome>)>;

  /// Unless `cores_run_paths`, the cores take only the passes that ask for them. At most `most_cores` will be added.
  Scheduler(bool cores_run_paths, int most_cores);
  Scheduler(const Scheduler&) = delete;
  Scheduler& operator=(const Scheduler&) = delete;
  ~Scheduler();

  /// Returns at once, and the thread joins in when it is ready. At least one core must not be optional.
  void add_thread(ThreadPlan plan);

  /// Once the passes have ended, or soon after `stop` is set, `then` gets their outcomes in order. A core calls it if
  /// there are parts, and wait() does otherwise.
  void submit(std::vector<Pass> passes, const std::atomic<bool>& stop, Then then);
  /// A core with nothing better to do calls `start_part`, which submits the first batch of an independent procedure, or
  /// returns false when none is left.
  void supply_parts(std::function<bool()> start_part);
  /// So many parts may be under way at once; at first it is 1. Those that wait for a shared launch do not count.
  void allow_parts(std::size_t most);

  /// Waits this long at most, and gives nothing once all work is done. Throws what a device or a callback threw.
  std::optional<Tick> wait(std::chrono::microseconds pause);
  /// Drops all work, and returns when no thread is running a range or a callback.
  void cancel();

  /// Gives those threads that have run any paths.
  std::vector<ThreadReport> reports() const;
  /// Gives the time since the first range began. A single run's ends with its last range, and leaves out any wait for a
  /// GPU or a rank to load a job.
  double simulate_seconds() const;

 private:
  std::shared_ptr<SchedulerState> state_;
};

/// Whether a GPU that was no longer needed is still starting. The process must then end without running destructors,
/// which would pull the driver and the compiler from under it.
bool has_abandoned_workers();

}  // namespace mcsim
