// The fused route: a thread sums its paths' values in registers, and no record is written.
#pragma once

#include "engine/cuda/device/sums.hpp"

namespace mcsim::cuda {

MCSIM_CALLED void add_missed(ColumnWords& column, double x) {
  add_to_sums(column, x);
  widen_extremes(column, x, x);
  atomicAdd(column.word + ColumnWords::kCount, 1ULL);
  atomicAdd(column.word + ColumnWords::kMisses, 1ULL);
}

/// The sums of one column over one chunk of rows. A value within the bounds cannot be a new extreme, so none is kept.
class FusedColumn {
 public:
  FusedColumn() = default;
  MCSIM_INLINE explicit FusedColumn(Bounds bounds) : window_(::fmax(rng::abs(bounds.low), rng::abs(bounds.high))) {}

  /// False if the value must go another way.
  MCSIM_INLINE bool try_add(Bounds bounds, double x) {
    if (__builtin_expect(!((x >= bounds.low) & (x <= bounds.high) & window_.holds(x)), 0)) return false;
    window_.add(x);
    ++count_;
    return true;
  }

  /// Called by a whole warp.
  MCSIM_INLINE void add_to(ColumnWords& column) const {
    window_.add_to(column);
    add_warp_to_digits(column.word + ColumnWords::kCount, 0, count_);
  }

 private:
  Window<2> window_;
  int count_ = 0;
};

}  // namespace mcsim::cuda
