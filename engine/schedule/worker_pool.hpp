// The cores, GPUs and ranks that serve one whole study, and when each of them is brought in.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/stopwatch.hpp"
#include "engine/schedule/backends.hpp"
#include "engine/schedule/scheduler.hpp"

namespace mcsim {

/// Whether a GPU can still save time, when the cores need `seconds_left` more for a program of this size.
bool is_gpu_worth_starting(double seconds_left, std::size_t path_statements);
/// Corrects the time that a run of so many jobs, one after another, has projected from its progress.
double likely_seconds_left(double projected, double seconds_so_far, std::size_t jobs);

/// What one process has done, in the words of a result's `execution`.
struct Usage {
  std::string backend, device;
  std::uint64_t paths = 0;
};

class WorkerPool {
 public:
  /// It is called on the waiting thread, first after half a millisecond and then up to 20 ms apart. It returns the
  /// seconds that the whole study still needs, by which `auto` judges whether to start a GPU.
  using OnTick = std::function<double(const Tick&)>;

  /// Each of `ranks` stands for all the cores and GPUs of another process. If `gpus` is given, it takes the place of
  /// the hardware's own back end for GPUs.
  explicit WorkerPool(Hardware hardware, const std::vector<std::shared_ptr<Device>>& ranks = {},
                      const Backend* gpus = nullptr);

  // The two functions that wait throw what a device or a callback threw. The pool then takes no more work.

  /// Runs one batch, and waits for it. It ends early, with what it has, once `stop` is set.
  std::vector<Outcome> run(std::vector<Pass> passes, const std::atomic<bool>& stop, const OnTick& on_tick);
  /// Waits while the cores call `start_part` until it returns false, and until all that the parts submit has ended.
  void run_parts(std::function<bool()> start_part, const OnTick& on_tick);

  /// A part calls this from any thread; see Scheduler::submit().
  void submit(std::vector<Pass> passes, const std::atomic<bool>& stop, Scheduler::Then then);
  /// Parts run in turn on all workers, until the first to end has taken so few seconds that sharing it does not pay.
  void note_part_seconds(double seconds);

  /// Names the back end that ran most of this process's paths, and the devices that ran any.
  Usage usage() const;
  double simulate_seconds() const { return scheduler_.simulate_seconds(); }

 private:
  void wait(const OnTick& on_tick);
  void add_core();
  void add_gpus();
  std::size_t gpus_at_hand() const;
  bool suits_gpus(const Tick& tick, double seconds_left) const;

  const Hardware hardware_;
  const Backend* const gpu_backend_;
  const std::shared_ptr<Device> processor_;
  const int most_cores_;
  int cores_ = 0;
  std::size_t gpus_ = 0;
  double seconds_at_first_gpu_ = 0;
  std::optional<Stopwatch> since_batch_;  // It runs from the last call of run().
  /// Starting the driver is slow, so the first GPU's own thread finds out how many are worth using.
  const std::shared_ptr<std::atomic<std::size_t>> best_gpus_ = std::make_shared<std::atomic<std::size_t>>(1);
  std::atomic<bool> has_timed_part_ = false;
  Scheduler scheduler_;
};

}  // namespace mcsim
