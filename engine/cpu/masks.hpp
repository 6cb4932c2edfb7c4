// Sets of lanes, outside the kernels.
#pragma once

#include <bit>

#include "engine/cpu/machine.hpp"

namespace mcsim::cpu {

inline Mask lane_bit(int lane) { return Mask{1} << lane; }
inline Mask first_lanes(int count) { return count == kMaxLanes ? ~Mask{} : lane_bit(count) - 1; }

inline int count_lanes(Mask lanes) {
  return std::popcount(static_cast<std::uint64_t>(lanes)) + std::popcount(static_cast<std::uint64_t>(lanes >> 64));
}

/// The lowest `count` of these lanes.
inline Mask lowest_lanes(Mask lanes, int count) {
  Mask rest = lanes;
  for (; count > 0; --count) rest &= rest - 1;
  return lanes & ~rest;
}

template <class Visit>
void for_each_lane(Mask lanes, const Visit& visit) {
  for (int half = 0; half < kMaxLanes; half += 64) {
    for (auto left = static_cast<std::uint64_t>(lanes >> half); left != 0; left &= left - 1) {
      visit(half + std::countr_zero(left));
    }
  }
}

}  // namespace mcsim::cpu
