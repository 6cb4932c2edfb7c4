#include "engine/schedule/worker_pool.hpp"

#include <fmt/core.h>
#include <malloc.h>

#include <algorithm>
#include <utility>

#include "engine/cpu/cpu_backend.hpp"

namespace mcsim {
namespace {

constexpr std::chrono::microseconds kFirstTick{500};
constexpr std::chrono::microseconds kLongestTick{20'000};

constexpr double kCoreRangeSeconds = 0.01;
constexpr double kGpuRangeSeconds = 0.1;
/// A rank waits a millisecond or two between ranges.
constexpr double kRankRangeSeconds = 0.2;
/// The cores run this long before their rate is believed.
constexpr double kProjectionSeconds = 0.03;
/// A GPU loads a kernel and data for each job that shares no launch, so jobs that are shorter stay on the cores.
constexpr double kGpuJobSeconds = 0.03;
/// A batch that lasts this long is worth a GPU, however many short jobs came before it, as they do in a fit.
constexpr double kLongBatchSeconds = 0.01;
/// The first GPU has this long to start and to show in the forecast, before others are thought of.
constexpr double kFirstGpuSeconds = 2;
/// Parts that keep all cores busy for this long run in turn, and shorter ones side by side.
constexpr double kLargePartSeconds = 0.25;

/// glibc grows a thread's heap by a few pages at a time, with a system call that holds up the other threads' page
/// faults. Room that is not used takes no memory. Setting it also fixes the size from which blocks are mapped singly,
/// so that is set to about the most that glibc would raise it to.
void grow_heaps_in_large_steps() {
#ifdef __GLIBC__
  mallopt(M_TOP_PAD, 16 << 20);
  mallopt(M_MMAP_THRESHOLD, 30 << 20);
#endif
}

}  // namespace

bool is_gpu_worth_starting(double seconds_left, std::size_t path_statements) {
  constexpr std::size_t kMostStatements = 20'000;
  // A context and a small kernel take half a second, and NVRTC about 12 s for 10,000 statements.
  const double start_seconds = 0.5 + 1e-3 * static_cast<double>(path_statements);
  return path_statements <= kMostStatements && seconds_left > 1.5 * start_seconds;
}

// A search, such as a fit, gives each of its stages several times the paths of the last, and sees only one stage ahead.
double likely_seconds_left(double projected, double seconds_so_far, std::size_t jobs) {
  constexpr std::size_t kJobsOfASearch = 100;
  return jobs < kJobsOfASearch ? projected : std::max(projected, 2 * seconds_so_far);
}

WorkerPool::WorkerPool(Hardware hardware, const std::vector<std::shared_ptr<Device>>& ranks, const Backend* gpus)
    : hardware_(std::move(hardware)),
      gpu_backend_(gpus != nullptr ? gpus : hardware_.gpu_backend()),
      processor_(backends().front().open(0)),
      most_cores_(hardware_.threads > 0 ? hardware_.threads : cpu::usable_cores()),
      scheduler_(!hardware_.needs_gpus(), most_cores_) {
  add_core();
  if (hardware_.needs_gpus()) add_gpus();
  for (const std::shared_ptr<Device>& rank : ranks) {
    scheduler_.add_thread({[rank] { return rank; }, DeviceKind::Rank, false, kRankRangeSeconds});
  }
}

void WorkerPool::add_core() {
  scheduler_.add_thread(
      {[processor = processor_] { return processor; }, DeviceKind::Core, cores_ > 0, kCoreRangeSeconds});
  ++cores_;
}

std::size_t WorkerPool::gpus_at_hand() const {
  if (!hardware_.devices.empty()) return hardware_.devices.size();
  return hardware_.needs_gpus() ? 1 : best_gpus_->load();
}

void WorkerPool::add_gpus() {
  if (gpus_ == 0) seconds_at_first_gpu_ = scheduler_.simulate_seconds();
  for (const std::size_t end = gpus_at_hand(); gpus_ < end; ++gpus_) {
    const auto open = [backend = gpu_backend_, named = hardware_.devices, found = best_gpus_, place = gpus_] {
      const std::vector<int> devices = named.empty() ? backend->best_devices() : named;
      *found = devices.size();
      return backend->open(devices.at(place));
    };
    scheduler_.add_thread({open, DeviceKind::Gpu, !hardware_.needs_gpus(), kGpuRangeSeconds});
  }
}

bool WorkerPool::suits_gpus(const Tick& tick, double seconds_left) const {
  if (gpu_backend_ == nullptr || gpus_ >= gpus_at_hand() || !tick.job) return false;
  const double seconds = scheduler_.simulate_seconds();
  if (seconds < (gpus_ == 0 ? kProjectionSeconds : seconds_at_first_gpu_ + kFirstGpuSeconds)) return false;
  // A job that has not ended yet may be a long one, so it is left out of the count.
  const bool has_long_jobs = seconds > kGpuJobSeconds * static_cast<double>(tick.jobs - 1) ||
                             (since_batch_ && since_batch_->seconds() > kLongBatchSeconds);
  if (since_batch_) seconds_left = likely_seconds_left(seconds_left, seconds, tick.jobs);
  return (tick.has_small_passes || has_long_jobs) &&
         is_gpu_worth_starting(seconds_left, ir::count_path_statements(tick.job->job().program));
}

void WorkerPool::wait(const OnTick& on_tick) {
  try {
    for (auto pause = kFirstTick; const std::optional<Tick> tick = scheduler_.wait(pause);
         pause = std::min(2 * pause, kLongestTick)) {
      // Only work that lasts until a tick gets more than one core, so a small run starts no more threads.
      for (std::size_t added = 0; added < tick->cores_wanted && cores_ < most_cores_; ++added) add_core();
      if (suits_gpus(*tick, on_tick(*tick))) add_gpus();
    }
  } catch (...) {
    scheduler_.cancel();
    throw;
  }
}

std::vector<Outcome> WorkerPool::run(std::vector<Pass> passes, const std::atomic<bool>& stop, const OnTick& on_tick) {
  std::vector<Outcome> outcomes;
  since_batch_.emplace();
  submit(std::move(passes), stop, [&](std::vector<Outcome> ended) { outcomes = std::move(ended); });
  wait(on_tick);
  return outcomes;
}

void WorkerPool::run_parts(std::function<bool()> start_part, const OnTick& on_tick) {
  if (hardware_.needs_gpus()) grow_heaps_in_large_steps();
  // Cores that only prepare work for GPUs are added while those start, so that they are ready when the GPUs are.
  while (hardware_.needs_gpus() && cores_ < most_cores_) add_core();
  scheduler_.supply_parts(std::move(start_part));
  wait(on_tick);
}

void WorkerPool::submit(std::vector<Pass> passes, const std::atomic<bool>& stop, Scheduler::Then then) {
  scheduler_.submit(std::move(passes), stop, std::move(then));
}

void WorkerPool::note_part_seconds(double seconds) {
  if (has_timed_part_.exchange(true) || hardware_.needs_gpus()) return;
  if (seconds < kLargePartSeconds) scheduler_.allow_parts(most_cores_);
}

Usage WorkerPool::usage() const {
  Usage usage;
  std::uint64_t gpu_paths = 0;
  int threads = 0;
  const auto add_device = [&](const std::string& name) { usage.device += (usage.device.empty() ? "" : " + ") + name; };
  for (const ThreadReport& report : scheduler_.reports()) {
    if (report.kind == DeviceKind::Rank) continue;
    usage.paths += report.paths;
    if (report.kind == DeviceKind::Core) {
      ++threads;
    } else {
      gpu_paths += report.paths;
      add_device(report.device);
    }
  }
  if (threads > 0) add_device(fmt::format("{}, {} thread{}", processor_->name(), threads, threads == 1 ? "" : "s"));
  const bool is_on_gpus = hardware_.needs_gpus() || 2 * gpu_paths > usage.paths;
  usage.backend = (is_on_gpus ? *gpu_backend_ : backends().front()).name;
  return usage;
}

}  // namespace mcsim
