// The grid just fills the card, and each warp takes chunks of rows until none is left.
#pragma once

#include "engine/cuda/device/path.hpp"

namespace mcsim::cuda {

struct Rows {
  int begin = 0, end = 0;
  MCSIM_INLINE bool empty() const { return begin >= end; }
};

/// Called by a whole warp. Chunks start at paths that are multiples of kAlign, so the first may start below row 0.
template <int kAlign>
MCSIM_INLINE Rows take_chunk(const Launch& launch) {
  const int rows = launch.rows;
  int begin = 0;
  if (lane() == 0) {
    begin = atomicAdd(&launch.status->next_row, launch.chunk) - launch.first_path_low % kAlign;
    const u64 first_path = static_cast<u64>(launch.path_high) << 32 | launch.first_path_low;
    if (!is_wanted(launch, first_path + ::max(begin, 0))) begin = rows;
  }
  begin = __shfl_sync(kAllLanes, begin, 0);
  return {begin, ::min(begin + static_cast<int>(launch.chunk), rows)};
}

}  // namespace mcsim::cuda
