// The kLanes neighbouring lanes that run one path together. They hold the same values, and so take the same branches.
#pragma once

#include "engine/cuda/device/sums.hpp"

namespace mcsim::cuda {

template <int kLanes>
struct Team {
  static constexpr int kInWarp = kWarp / kLanes;
  /// It has a bit for the first lane of each team.
  static constexpr u32 kLeaders = static_cast<u32>(0xffffffffULL / ((1ULL << kLanes) - 1));

  static MCSIM_INLINE int member() { return threadIdx.x % kLanes; }
  static MCSIM_INLINE bool is_leader() { return member() == 0; }
  static MCSIM_INLINE int place_in_warp() { return lane() / kLanes; }
  static MCSIM_INLINE int place_in_block() { return threadIdx.x / kLanes; }
  static MCSIM_INLINE u32 lanes() { return kAllLanes >> (kWarp - kLanes) << (lane() - member()); }

  /// Counts the teams before this one whose leaders are among these lanes.
  static MCSIM_INLINE int rank_among(u32 leaders) { return __popc(leaders & ((1U << (lane() - member())) - 1)); }

  static MCSIM_INLINE bool any(bool flag) {
    if constexpr (kLanes > 1) return __any_sync(lanes(), flag);
    return flag;
  }

  /// After it, each lane sees what the others have stored.
  static MCSIM_INLINE void meet() {
    if constexpr (kLanes > 1) __syncwarp(lanes());
  }

  /// No lane may still be reading the old value.
  static MCSIM_INLINE void store(double& element, double value) {
    meet();
    if (is_leader()) element = value;
    meet();
  }
};

}  // namespace mcsim::cuda
