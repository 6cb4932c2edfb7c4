// Keeps launches short on a card that drives a display, whose watchdog ends those that take a few seconds.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <limits>

#include "engine/cuda/cuda_backend.hpp"
#include "engine/cuda/device/launch.hpp"

namespace mcsim::cuda {

/// It starts at one block for each multiprocessor, which takes hardly longer than one path. Other cards have no bound.
/// Many threads may use it at once.
class LaunchPace {
 public:
  explicit LaunchPace(const Device& card)
      : least_(card.has_watchdog ? static_cast<std::uint64_t>(card.multiprocessors) * kBlockThreads : kNoBound),
        most_(least_) {}

  std::uint64_t most_paths() const { return most_; }

  /// Hears how long a launch took. One that was short of paths tells little, unless it was slow all the same.
  void note(std::uint64_t paths, double seconds) {
    if (least_ == kNoBound || (2 * paths < most_ && seconds < kSeconds)) return;
    const double next = static_cast<double>(paths) * std::min(kMostGrowth, kSeconds / seconds);
    most_ = std::max(least_, static_cast<std::uint64_t>(next));
  }

 private:
  static constexpr std::uint64_t kNoBound = std::numeric_limits<std::uint64_t>::max();
  static constexpr double kSeconds = 0.25, kMostGrowth = 4;

  const std::uint64_t least_;
  std::atomic<std::uint64_t> most_;
};

}  // namespace mcsim::cuda
