// The stream and the memory for one shared launch at a time.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "engine/cuda/cuda_backend.hpp"
#include "engine/cuda/toolkit/abort_flag.hpp"
#include "engine/cuda/toolkit/device_totals.hpp"

namespace mcsim::cuda {

/// A job in a shared launch, with the plan of its own program and the place for its totals.
struct Passenger {
  const Job* job;
  const Plan* plan;
  std::optional<Totals>* totals;
};

/// Uploads the jobs' shared arrays to `arrays`, and appends each job's values, which point into those, to `bytes`.
/// Data that the jobs have in common is uploaded once.
void upload_arrays_and_pack_values(std::span<const Passenger> passengers, DeviceArray<double>& arrays,
                                   std::vector<std::byte>& bytes, const Stream& stream);

class LaunchSlot {
 public:
  LaunchSlot();

  /// What a job adds to a slot's memory, at most.
  static u64 bytes_for(const Passenger& passenger, u32 rows);

  /// Runs the first rows of each job with a kernel that serves them all.
  void run(const Kernel& kernel, std::span<const Passenger> passengers, u32 rows, const std::atomic<bool>& abort);

 private:
  SharedLaunch upload(std::span<const Passenger> passengers);

  Stream stream_;
  AbortFlag abort_flag_;
  DeviceArray<std::byte> ziggurats_, values_;
  Launch common_;
  DeviceArray<LaunchStatus> statuses_;
  DeviceArray<int> steps_;
  DeviceArray<double> shared_arrays_, records_, far_arrays_;
  DeviceColumns columns_;
  DevicePairs pairs_;
};

}  // namespace mcsim::cuda
