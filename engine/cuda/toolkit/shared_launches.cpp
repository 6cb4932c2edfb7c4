// Sorts small jobs into launches, and lends each calling thread a slot to run them in.
#include <algorithm>
#include <condition_variable>
#include <map>
#include <mutex>

#include "base/stopwatch.hpp"
#include "engine/cuda/launch_pace.hpp"
#include "engine/cuda/toolkit/compiler.hpp"
#include "engine/cuda/toolkit/launch_slot.hpp"

namespace mcsim::cuda {
namespace {

/// With a few launches in flight, each fills the card while another ends or is read.
constexpr std::size_t kLaunchSlots = 4;
constexpr u64 kMostSlotBytes = 1ULL << 30;
constexpr std::size_t kMostPassengers = 65535;  // a grid's limit
constexpr std::size_t kMostKernelsKept = 64;

class CudaSharedLaunches final : public SharedLaunches {
 public:
  explicit CudaSharedLaunches(Device device) : device_(std::move(device)) {}
  CudaSharedLaunches(const CudaSharedLaunches&) = delete;
  CudaSharedLaunches& operator=(const CudaSharedLaunches&) = delete;
  /// The members release their handles on the current device.
  ~CudaSharedLaunches() override { cudaSetDevice(device_.index); }

  void load(const Job& job) override { kernel_for(job, Plan(job.program, true, device_)); }

  std::vector<std::optional<Totals>> run(std::span<const SmallJob> jobs, const std::atomic<bool>& abort) override {
    check(cudaSetDevice(device_.index));
    std::vector<std::optional<Totals>> totals(jobs.size());
    std::map<const ir::Program*, Plan> plans;
    std::map<std::pair<const ir::Program*, std::uint64_t>, KernelPtr> kernels;
    std::map<std::pair<KernelPtr, u32>, std::vector<Passenger>> groups;
    for (std::size_t i = 0; i < jobs.size() && !abort; ++i) {
      const Job& job = jobs[i].job;
      const Plan& plan = plans.try_emplace(&job.program, job.program, true, device_).first->second;
      KernelPtr& kernel = kernels[{&job.program, job.seed}];
      if (!kernel) kernel = kernel_for(job, plan);
      groups[{kernel, jobs[i].paths}].push_back({&job, &plan, &totals[i]});
    }
    for (const auto& [kind, passengers] : groups) run_group(*kind.first, passengers, kind.second, abort);
    return totals;
  }

 private:
  using KernelPtr = std::shared_ptr<const Kernel>;

  /// A loaded kernel holds its keys, so each seed has its own.
  KernelPtr kernel_for(const Job& job, const Plan& plan) {
    auto name = std::pair(emit_source(job.program, plan), pack_keys(plan, job));
    const std::lock_guard lock(kernels_mutex_);
    if (const auto found = kernels_.find(name); found != kernels_.end()) return found->second;
    const auto kernel = std::make_shared<const Kernel>(compile_for(device_, name.first), plan.long_arrays);
    kernel->set_constants(name.second, Stream());
    std::call_once(started_, [&] {
      slot_bytes_ = std::min<u64>(kMostSlotBytes, free_memory() / (4 * kLaunchSlots));
      while (idle_slots_.size() < kLaunchSlots) idle_slots_.push_back(std::make_unique<LaunchSlot>());
    });
    if (kernels_.size() == kMostKernelsKept) kernels_.clear();
    return kernels_[std::move(name)] = kernel;
  }

  void run_group(const Kernel& kernel, std::span<const Passenger> waiting, u32 rows, const std::atomic<bool>& abort) {
    while (!waiting.empty() && !abort) {
      std::size_t count = 0;
      const std::size_t most = std::clamp<std::size_t>(pace_.most_paths() / std::max(rows, 1U), 1, kMostPassengers);
      for (u64 bytes = 0; count < std::min(waiting.size(), most); ++count) {
        bytes += LaunchSlot::bytes_for(waiting[count], rows);
        if (bytes > slot_bytes_) break;
      }
      if (count > 0) {
        const std::shared_ptr<LaunchSlot> slot = borrow_slot();
        const Stopwatch stopwatch;
        slot->run(kernel, waiting.first(count), rows, abort);
        pace_.note(count * rows, stopwatch.seconds());
      }
      waiting = waiting.subspan(std::max<std::size_t>(count, 1));
    }
  }

  /// It goes back when the pointer ends.
  std::shared_ptr<LaunchSlot> borrow_slot() {
    std::unique_lock lock(slots_mutex_);
    slot_returned_.wait(lock, [&] { return !idle_slots_.empty(); });
    LaunchSlot* const slot = idle_slots_.back().release();
    idle_slots_.pop_back();
    lock.unlock();
    return {slot, [this](LaunchSlot* returned) {
              const std::lock_guard guard(slots_mutex_);
              idle_slots_.emplace_back(returned);
              slot_returned_.notify_one();
            }};
  }

  const Device device_;
  LaunchPace pace_{device_};
  std::mutex kernels_mutex_;
  std::map<std::pair<std::string, std::vector<std::byte>>, KernelPtr> kernels_;
  std::once_flag started_;
  u64 slot_bytes_ = 0;
  std::mutex slots_mutex_;
  std::condition_variable slot_returned_;
  std::vector<std::unique_ptr<LaunchSlot>> idle_slots_;
};

}  // namespace

std::unique_ptr<SharedLaunches> make_shared_launches(const Device& device) {
  return std::make_unique<CudaSharedLaunches>(device);
}

}  // namespace mcsim::cuda
