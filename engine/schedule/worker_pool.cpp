#include "engine/schedule/worker_pool.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <utility>

#include "base/stopwatch.hpp"
#include "engine/cpu/cpu_backend.hpp"
#include "engine/cuda/cuda_backend.hpp"

namespace mcsim {
namespace {

constexpr double kCoreRangeSeconds = 0.01;
constexpr double kGpuRangeSeconds = 0.1;
/// A rank waits a millisecond or two between ranges, and its totals travel as text.
constexpr double kRankRangeSeconds = 0.2;
constexpr double kRankTotalsCost = 10;
/// The cores run this long before their rate is believed.
constexpr double kProjectionSeconds = 0.03;

/// Roughly, of the Totals that each range allocates, fills and has merged.
double totals_bytes(const ir::Program& program) {
  double bytes = 256.0 * program.columns;
  for (const int size : program.tally_sizes) bytes += static_cast<double>(sizeof(Int128)) * kTallyBatches * size;
  return bytes;
}

/// Each core holds up to three Totals: its own, the one it returns, and one that waits in the ledger.
int cores_that_fit(const ir::Program& program, int wanted) {
  const double memory = static_cast<double>(sysconf(_SC_PHYS_PAGES)) * static_cast<double>(sysconf(_SC_PAGESIZE));
  return static_cast<int>(std::clamp<double>(memory / 2 / (3 * totals_bytes(program) + 1), 1, wanted));
}

NamedWorker start_gpu(const Job& job, int index) {
  const cuda::Device device = cuda::device_at(index);
  return {cuda::make_worker(job, device), device.name};
}

}  // namespace

bool is_gpu_worth_starting(double seconds_left, std::size_t path_statements) {
  constexpr std::size_t kMostStatements = 20'000;
  // A context and a small kernel take half a second, and NVRTC about 12 s for 10,000 statements.
  const double start_seconds = 0.5 + 1e-3 * static_cast<double>(path_statements);
  return path_statements <= kMostStatements && seconds_left > 1.5 * start_seconds;
}

WorkerPool::WorkerPool(std::shared_ptr<const Job> job, Hardware hardware, const std::atomic<bool>* interrupt,
                       std::shared_ptr<SharedJob> shared)
    : job_(std::move(job)),
      shared_(std::move(shared)),
      hardware_(std::move(hardware)),
      statements_(count_path_statements(job_->program)),
      least_range_seconds_(2e-8 * totals_bytes(job_->program)),  // twenty times their cost at 1 GB/s
      scheduler_(job_->skip_failures, interrupt) {
  if (hardware_.backend == Backend::Cuda) {
    hire_gpus();
  } else {
    const cpu::Simd simd = cpu::chosen_simd();
    make_core_ = [make = cpu::prepare(*job_, simd),
                  name = fmt::format("{} ({})", cpu::processor_name(), cpu::name_of(simd))] {
      return NamedWorker{make(), name};
    };
    most_cores_ = cores_that_fit(job_->program, hardware_.threads > 0 ? hardware_.threads : cpu::usable_cores());
    hire_core();
  }
  if (shared_) hire_ranks();
  scheduler_.wait_until_ready();
}

void WorkerPool::hire_core() {
  scheduler_.add_worker(
      {.make = make_core_, .optional = cores_ > 0, .range_seconds = std::max(kCoreRangeSeconds, least_range_seconds_)});
  ++cores_;
}

void WorkerPool::hire_gpus() {
  for (const int index : hardware_.devices.empty() ? std::vector{0} : hardware_.devices) {
    scheduler_.add_worker({.make = [job = job_, index] { return start_gpu(*job, index); },
                           .is_gpu = true,
                           .optional = hardware_.backend == Backend::Auto,
                           .range_seconds = std::max(kGpuRangeSeconds, least_range_seconds_)});
  }
  has_gpus_ = true;
}

void WorkerPool::hire_ranks() {
  for (int rank = 1; rank <= shared_->others(); ++rank) {
    scheduler_.add_worker({.make =
                               [shared = shared_, rank] {
                                 return NamedWorker{shared->start(rank), ""};
                               },
                           .range_seconds = std::max(kRankRangeSeconds, kRankTotalsCost * least_range_seconds_),
                           .is_rank = true});
  }
}

std::uint64_t WorkerPool::grain() const { return scheduler_.grain() * std::max(most_cores_, 1); }

void WorkerPool::consider_gpus(std::uint64_t paths_done, double seconds, std::uint64_t paths_left) {
  if (has_gpus_ || hardware_.backend != Backend::Auto || seconds < kProjectionSeconds) return;
  const double seconds_left =
      seconds * static_cast<double>(paths_left) / static_cast<double>(std::max<std::uint64_t>(paths_done, 1));
  if (is_gpu_worth_starting(seconds_left, statements_)) hire_gpus();
}

Outcome WorkerPool::run(PathRange range, const std::function<void(const Tick&)>& on_tick,
                        std::uint64_t paths_to_follow) {
  const Stopwatch stopwatch;
  Outcome outcome = scheduler_.run(range, [&](const Tick& tick) {
    // Only a run that lasts until a tick gets more than one core.
    for (std::uint64_t hired = 0; hired < tick.grains_left && cores_ < most_cores_; ++hired) hire_core();
    const std::uint64_t left = paths_to_follow + (tick.grains_left > 0 ? range.count - tick.done : 0);
    consider_gpus(paths_done_ + tick.done, seconds_ + tick.seconds, left);
    if (shared_) shared_->expect(left);
    if (on_tick) on_tick(tick);
  });
  paths_done_ += outcome.totals.paths;
  seconds_ += stopwatch.seconds();
  return outcome;
}

void WorkerPool::describe(Execution& execution) const {
  std::uint64_t gpu_paths = 0;
  std::uint64_t core_paths = 0;
  int threads = 0;
  std::string processor;
  std::vector<std::string> devices;
  for (const WorkerReport& report : scheduler_.reports()) {
    (report.is_gpu ? gpu_paths : core_paths) += report.paths;
    if (report.is_gpu) {
      devices.push_back(report.device);
    } else {
      processor = report.device;
      ++threads;
    }
  }
  if (threads > 0) devices.push_back(fmt::format("{}, {} thread{}", processor, threads, threads == 1 ? "" : "s"));
  execution.backend = hardware_.backend == Backend::Cuda || gpu_paths > core_paths ? "cuda" : "cpu";
  execution.device.clear();
  for (const std::string& device : devices) execution.device += (execution.device.empty() ? "" : " + ") + device;
  if (shared_) shared_->describe(execution, gpu_paths + core_paths);
}

}  // namespace mcsim
