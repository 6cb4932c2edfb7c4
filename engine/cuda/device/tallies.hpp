// Adds weights to the 128-bit cells of the tallies.
#pragma once

#include "engine/cuda/device/launch.hpp"
#include "rng/scalar.hpp"

namespace mcsim::cuda {

MCSIM_INLINE void add_to_cell(TallyCell& cell, u64 low, u64 high) {
  if (atomicAdd(&cell.low, low) + low < low) ++high;
  if (high != 0) atomicAdd(&cell.high, high);
}

/// For a whole number of 2^63 or more in size. From 2^84 on it does not fit, and is counted in `overflows`.
MCSIM_CALLED void add_large_to_cell(TallyCell& cell, TallyCell& overflows, double units, bool takes_back) {
  if (!(rng::abs(units) < 0x1p84)) return add_to_cell(overflows, takes_back ? ~0ULL : 1, takes_back ? ~0ULL : 0);
  const u64 high = static_cast<u64>(rng::abs(units) * 0x1p-64);
  const u64 low = static_cast<u64>(rng::fma(static_cast<double>(high), -0x1p64, rng::abs(units)));
  if ((units < 0) == takes_back) return add_to_cell(cell, low, high);
  add_to_cell(cell, -low, ~high + (low == 0 ? 1 : 0));
}

/// A block's share of the low words of the first kCells cells. Shared memory adds only 32 bits natively, so each is in
/// two halves. What they carry out goes to the cell itself, which is seldom: a usual weight has 56 bits.
template <int kCells>
struct NearCells {
  u32 low[kCells + 1], high[kCells + 1];

  /// By the whole block, as is flush().
  MCSIM_INLINE void clear() {
    for (u32 i = threadIdx.x; i < kCells; i += kBlockThreads) low[i] = high[i] = 0;
  }

  MCSIM_INLINE void add(TallyCell* cells, u32 cell, i64 units) {
    const auto lower = static_cast<u32>(units);
    const i64 upper = (units >> 32) + (atomicAdd(low + cell, lower) + lower < lower ? 1 : 0);
    const i64 carry = (upper + atomicAdd(high + cell, static_cast<u32>(upper))) >> 32;
    if (carry != 0) atomicAdd(&cells[cell].high, static_cast<u64>(carry));
  }

  MCSIM_INLINE void flush(TallyCell* cells) const {
    for (u32 i = threadIdx.x; i < kCells; i += kBlockThreads) {
      if ((low[i] | high[i]) != 0) add_to_cell(cells[i], static_cast<u64>(high[i]) << 32 | low[i], 0);
    }
  }
};

}  // namespace mcsim::cuda
