// Runs a range of paths as a series of launches.
#include <algorithm>
#include <bit>
#include <cmath>

#include "base/stopwatch.hpp"
#include "engine/cuda/cuda_backend.hpp"
#include "engine/cuda/launch_pace.hpp"
#include "engine/cuda/plan.hpp"
#include "engine/cuda/toolkit/abort_flag.hpp"
#include "engine/cuda/toolkit/compiler.hpp"
#include "engine/cuda/toolkit/device_totals.hpp"
#include "engine/cuda/toolkit/launch_slot.hpp"

namespace mcsim::cuda {
namespace {

/// A small tally has room for all 86 windows of each cell.
constexpr u64 kSlotsACell = 128;

constexpr u64 kUsualRecords = 1 << 26;
/// The record buffer and the long arrays may each take one part in this many of the free memory.
constexpr u64 kMemoryShare = 3;
/// Launches are queued this many at a time, so that the card does not wait for the host.
constexpr u64 kQueuedLaunches = 16;

/// On the fused route, a range starts with recorded paths that give the bounds.
constexpr u64 kPilotRows = 1 << 21;
/// The first fused launch is short, in case most values miss the window.
constexpr u64 kTrialRows = 1 << 24;
constexpr u64 kRowsAMiss = 512;

constexpr u64 kChunksAWarp = 16;
constexpr u64 kMaxChunk = kWarp << kWindowTermsLog2;

class CudaWorker final : public Worker {
 public:
  CudaWorker(const Job& job, const Device& device, Plan plan, const std::string& code)
      : device_(device.index),
        pace_(device),
        plan_(std::move(plan)),
        column_count_(job.program.columns),
        kernel_(code, plan_.long_arrays),
        columns_(column_count_, stream_),
        tallies_(plan_, DeviceTallies::copies_for(plan_), 1, kSlotsACell, stream_),
        pairs_(job.folds.pairs, stream_),
        sketches_(job.folds.sketches, stream_),
        sampled_(job.folds.sampled),
        may_fuse_(plan_.fused && job.folds.empty()) {
    if (!job.folds.empty()) load_detail_folds(stream_);
    upload_inputs(job);
    allocate_far_arrays();
    const u64 wanted =
        std::max<u64>(kUsualRecords / std::max<u64>(column_count_, 1), paths_at_once() * plan_.paths_a_turn);
    const u64 room = free_memory() / kMemoryShare / sizeof(double) / std::max<u64>(column_count_, 1);
    max_rows_ = std::max<u64>(std::min(wanted, room), 1);

    launch_.steps = static_cast<int>(job.setup.value(job.program.steps));
    launch_.skip_failures = job.skip_failures;
    launch_.status = status_.data();
    launch_.abandoned = abort_flag_.flag();
    launch_.columns = columns_.words();
    tallies_.attach(launch_);
    launch_.tally_copy_mask = tallies_.copies() - 1;
    launch_.far_arrays = far_arrays_.data();
  }

  CudaWorker(const CudaWorker&) = delete;
  CudaWorker& operator=(const CudaWorker&) = delete;
  /// The members release their handles on the current device.
  ~CudaWorker() override { cudaSetDevice(device_); }

  std::uint64_t grain() const override { return std::min(paths_at_once() * plan_.paths_a_turn, max_rows_); }

  std::optional<Totals> run(PathRange range, const std::atomic<bool>& abort) override {
    check(cudaSetDevice(device_));
    const AbortFlag::Watch watch(abort_flag_, abort);
    LaunchStatus status = {.wanted_below = kNoPath, .first_failed = kNoPath};
    stream_.upload(status_.data(), &status, sizeof status);
    columns_.clear();
    tallies_.clear();
    pairs_.clear();
    sketches_.clear();
    if (!sampled_.empty() && failed_paths_.size() < range.count) failed_paths_ = DeviceArray<u64>(range.count);
    launch_.failed_paths = failed_paths_.data();

    Totals totals;
    totals.samples.columns.resize(sampled_.size());
    for (u64 done = 0; done < range.count;) {
      const bool fused = may_fuse_ && done > 0;
      const Stopwatch stopwatch;
      const u64 most = std::min<u64>(range.count - done, pace_.most_paths());
      const u64 rows = queue({range.first + done, most}, fused ? &totals.columns : nullptr);
      stream_.wait();
      if (abort || abort_flag_.is_on()) return {};
      pace_.note(rows, stopwatch.seconds());
      stream_.download(&status, status_.data(), sizeof status);
      if (status.first_failed != kNoPath && !launch_.skip_failures) {
        return Totals{.paths = range.count, .failed_paths = 1, .first_failed = status.first_failed};
      }
      pairs_.drain(totals.pairs);
      append_samples(rows, totals.samples);
      const u64 misses = columns_.drain(totals.columns);
      if (fused && rows >= kTrialRows) {
        may_fuse_ = misses <= rows / kRowsAMiss;
        fused_rows_ = DeviceColumns::kCapacity;
      }
      done += rows;
    }
    totals.paths = range.count;
    totals.failed_paths = status.failed_paths;
    if (status.first_failed != kNoPath) totals.first_failed = status.first_failed;
    totals.steps = steps_taken(plan_, status, range.count, launch_.steps);
    tallies_.join_copies();
    auto tallies = tallies_.collect();
    if (!tallies) {
      throw BackendError("the tallies have too many bins with unusual weights for the GPU; run with --backend cpu");
    }
    totals.tallies = std::move(tallies->front());
    totals.sketches = sketches_.collect();
    if (!sampled_.empty()) totals.samples.failed = failed_paths(status.failed_paths);
    return totals;
  }

 private:
  u64 paths_at_once() const { return static_cast<u64>(blocks_) * plan_.long_arrays.block_paths(); }

  void upload_inputs(const Job& job) {
    std::vector<std::byte> constants = pack_keys(plan_, job);
    const Passenger alone{.job = &job, .plan = &plan_};
    upload_arrays_and_pack_values({&alone, 1}, shared_arrays_, constants, stream_);
    kernel_.set_constants(constants, stream_);
    launch_ = launch_with_ziggurats(ziggurats_, stream_);
  }

  /// Far arrays limit the number of threads.
  void allocate_far_arrays() {
    blocks_ = kernel_.resident_blocks();
    const u64 elements = plan_.long_arrays.far.elements;
    if (elements == 0) return;
    blocks_ = static_cast<int>(std::clamp<u64>(
        free_memory() / kMemoryShare / (elements * plan_.long_arrays.block_paths() * sizeof(double)), 1, blocks_));
    for (; !far_arrays_.try_resize(elements * paths_at_once()); blocks_ /= 2) {
      if (blocks_ == 1) throw_out_of_memory(elements * paths_at_once() * sizeof(double));
    }
  }

  /// Grows the record buffer towards this many rows, and returns how many of them it holds.
  u64 reserve_records(u64 rows) {
    while (true) {
      rows = std::min(rows, max_rows_);
      if (rows * column_count_ <= records_.size()) return rows;
      if (records_.try_resize(std::min(std::bit_ceil(rows), max_rows_) * column_count_)) return rows;
      if (max_rows_ == 1) throw_out_of_memory(column_count_ * sizeof(double));
      max_rows_ /= 2;
    }
  }

  /// Queues the first paths of the range, no more than one drain can take, and returns their number. They take the
  /// fused route if the columns so far are given.
  u64 queue(PathRange range, const std::vector<Moments>* so_far) {
    // A launch stays within one high word of the path index.
    u64 rows = std::min<u64>({range.count, (1ULL << 32) - range.first % (1ULL << 32), DeviceColumns::kCapacity});
    std::ranges::fill(launch_.bounds, Bounds{1, 0});
    if (so_far != nullptr) {
      std::ranges::transform(*so_far, launch_.bounds, [](const Moments& seen) {
        const double most = std::ldexp(1, kMaxWindowTop - 1);
        return Bounds{std::max(seen.min, -most), std::min(seen.max, most)};
      });
      rows = std::min(rows, fused_rows_);
      launch_paths({range.first, rows}, nullptr);
      return rows;
    }
    if (may_fuse_) rows = std::min<u64>(rows, kPilotRows);
    const u64 batch = reserve_records(rows);
    rows = std::min(rows, batch * (sampled_.empty() ? kQueuedLaunches : 1));  // samples are read from the buffer
    for (u64 done = 0; done < rows; done += batch) {
      const u64 count = std::min(batch, rows - done);
      launch_paths({range.first + done, count}, records_.data());
      columns_.add(records_.data(), count);
      pairs_.add(records_.data(), count);
      sketches_.add(records_.data(), count);
    }
    return rows;
  }

  void launch_paths(PathRange range, double* records) {
    // Small chunks even out the warps' ends; large ones spare the counter that they come from.
    const u64 unit = plan_.warp_paths(), block_warps = plan_.long_arrays.block_threads / kWarp;
    const u64 share = range.count / (blocks_ * block_warps);
    const u64 chunk = std::max<u64>(share / kChunksAWarp, plan_.cheap ? std::min<u64>(share, 1024) : 0);
    launch_.chunk = std::clamp(chunk / unit * unit, unit, kMaxChunk);
    launch_.path_high = range.first >> 32;
    launch_.first_path_low = static_cast<u32>(range.first);
    launch_.rows = range.count;
    launch_.records = records;
    stream_.zero(&status_.data()->next_row, sizeof(u32));
    const u64 blocks_with_work = range.count / (launch_.chunk * block_warps) + 1;
    kernel_.launch(launch_, static_cast<int>(std::min<u64>(blocks_, blocks_with_work)), stream_);
  }

  /// Of the last launch.
  void append_samples(u64 rows, Samples& samples) const {
    for (std::size_t i = 0; i < sampled_.size(); ++i) {
      std::vector<double>& values = samples.columns[i];
      values.resize(values.size() + rows);
      stream_.download(&values[values.size() - rows], records_.data() + sampled_[i] * rows, rows * sizeof(double));
    }
  }

  std::vector<std::uint64_t> failed_paths(u64 count) const {
    std::vector<std::uint64_t> paths(count);
    stream_.download(paths.data(), failed_paths_.data(), count * sizeof(u64));
    std::ranges::sort(paths);
    return paths;
  }

  int device_;
  LaunchPace pace_;
  Plan plan_;
  u64 column_count_;
  Stream stream_;
  AbortFlag abort_flag_;
  Kernel kernel_;
  DeviceColumns columns_;
  DeviceTallies tallies_;
  DevicePairs pairs_;
  DeviceSketches sketches_;
  std::vector<int> sampled_;
  DeviceArray<u64> failed_paths_;  // only with samples
  DeviceArray<LaunchStatus> status_{1};
  DeviceArray<std::byte> ziggurats_;
  DeviceArray<double> shared_arrays_, far_arrays_, records_;
  Launch launch_{};
  int blocks_ = 0;
  u64 max_rows_ = 0;
  bool may_fuse_;
  u64 fused_rows_ = kTrialRows;
};

}  // namespace

std::unique_ptr<Worker> make_worker(const Job& job, const Device& device) {
  Plan plan(job.program, false, device);
  const std::string code = compile_for(device, emit_source(job.program, plan));
  return std::make_unique<CudaWorker>(job, device, std::move(plan), code);
}

}  // namespace mcsim::cuda
