#include "engine/schedule/worker_rate.hpp"

#include <algorithm>

namespace mcsim {
namespace {

/// A rate from a few paths may be far off, so a range is at most this many times the last.
constexpr double kMostGrowth = 16;
/// Tapering stops at this share of a full range, where the cost of a call begins to show.
constexpr double kShortestRangeShare = 0.2;
/// A rank's full ranges are long, and all ranks wait for the last one.
constexpr double kShortestRankShare = 0.03;
/// A card empties at the end of each range, for about as long as a grain takes, so it wants this many grains at a time.
constexpr double kGpuGrains = 50;
/// But a display's watchdog ends a launch after a few seconds, and an interrupt loses the range.
constexpr double kLongestGpuSeconds = 0.5;
/// Cores that together add less than this to a GPU are left to other work.
constexpr double kLeastCoreShare = 0.05;

/// Less than a grain takes as long as a whole one.
double seconds_for(const WorkerRate& worker, std::uint64_t paths) {
  return static_cast<double>(std::max(paths, worker.grain)) / worker.rate;
}

}  // namespace

std::uint64_t next_range_size(const WorkerRate& worker, std::span<const WorkerRate* const> team, std::uint64_t left) {
  if (worker.rate == 0) return std::min(worker.grain, left);
  const WorkerRate* fastest = &worker;
  double team_rate = 0;
  double core_rate = 0;
  for (const WorkerRate* member : team) {
    if (member->rate > fastest->rate) fastest = member;
    team_rate += member->rate;
    if (member->kind == DeviceKind::Core) core_rate += member->rate;
  }
  if (fastest != &worker) {
    if (worker.kind == DeviceKind::Core && core_rate < kLeastCoreShare * fastest->rate) return 0;
    if (seconds_for(*fastest, left) < seconds_for(worker, 1) / 2) return 0;
  }

  double seconds = worker.range_seconds;
  if (worker.kind == DeviceKind::Gpu)
    seconds = std::max(seconds, std::min(kGpuGrains * seconds_for(worker, 1), kLongestGpuSeconds));
  // Half of the time that the team still needs, so that all end together.
  if (team.size() > 1) {
    const double shortest = (worker.kind == DeviceKind::Rank ? kShortestRankShare : kShortestRangeShare) * seconds;
    seconds = std::min(seconds, std::max(static_cast<double>(left) / team_rate / 2, shortest));
  }
  const double paths = std::min(worker.rate * seconds, kMostGrowth * static_cast<double>(worker.last_count));
  const std::uint64_t grains = std::max<std::uint64_t>(1, static_cast<std::uint64_t>(paths) / worker.grain);
  return std::min(grains * worker.grain, left);
}

}  // namespace mcsim
