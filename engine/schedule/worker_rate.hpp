// How many paths a worker takes next. This affects only the time of a run, never its numbers.
#pragma once

#include <cstdint>
#include <span>

namespace mcsim {

/// A rank is another process, with cores and GPUs of its own.
enum class DeviceKind { Core, Gpu, Rank };

struct WorkerRate {
  DeviceKind kind = DeviceKind::Core;
  double range_seconds = 0;  ///< A range should take this long.
  std::uint64_t grain = 1;
  std::uint64_t last_count = 0;
  double rate = 0;            ///< It is in paths a second over the last range, and 0 before the first.
  std::uint64_t too_few = 0;  ///< The worker leaves so few paths to the cores, which have proved quicker at them.
};

/// The size of the worker's next range, when `left` paths are still to be handed out. `team` includes the worker.
/// It is 0 if the others will end sooner without it, which is never so for the fastest.
std::uint64_t next_range_size(const WorkerRate& worker, std::span<const WorkerRate* const> team, std::uint64_t left);

}  // namespace mcsim
