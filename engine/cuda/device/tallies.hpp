// Adds weights to the 128-bit cells of the tallies.
#pragma once

#include "engine/cuda/device/launch.hpp"
#include "rng/scalar.hpp"

namespace mcsim::cuda {

MCSIM_INLINE void add_to_cell(TallyCell& cell, u64 low, u64 high) {
  if (atomicAdd(&cell.low, low) + low < low) ++high;
  if (high != 0) atomicAdd(&cell.high, high);
}

/// Adds a weight that is not usual to the window of its cell, without rounding, as TallySums::add() does.
MCSIM_CALLED void add_to_window(WindowSlot* slots, u32 mask, const TallyCell* cell, double weight) {
  const u64 bits = rng::bits(rng::abs(weight));
  const u64 exponent = bits >> 52 == 0 ? 1 : bits >> 52;
  const u64 mantissa = bits - ((exponent - 1) << 52);
  const u64 shift = exponent % kBitsOfWindow;
  const u64 low = mantissa << shift, high = mantissa >> 1 >> (63 - shift);

  constexpr u32 kMostProbes = 1024;
  const u64 key = reinterpret_cast<u64>(cell) * 8 + exponent / kBitsOfWindow;
  const auto start = static_cast<u32>(key * 0x9E3779B97F4A7C15ULL >> 32);
  TallyCell& counts = slots[mask + 1].sum;
  for (u32 probe = 0; probe < kMostProbes; ++probe) {
    WindowSlot& slot = slots[(start + probe * (probe + 1) / 2) & mask];
    const u64 holder = atomicCAS(&slot.key, 0ULL, key);
    if (holder == 0) atomicAdd(&counts.low, 1ULL);
    if (holder != 0 && holder != key) continue;
    if (weight > 0) return add_to_cell(slot.sum, low, high);
    return add_to_cell(slot.sum, -low, ~high + (low == 0 ? 1 : 0));
  }
  atomicAdd(&counts.high, 1ULL);
}

/// A block's share of the low words of the first kCells cells. Shared memory adds only 32 bits natively, so each is in
/// two halves. What they carry out goes to the cell itself, which is seldom: a usual weight has 56 bits.
template <int kCells>
struct NearCells {
  u32 low[kCells + 1], high[kCells + 1];

  /// By the whole block, as is flush().
  MCSIM_INLINE void clear() {
    for (u32 i = threadIdx.x; i < kCells; i += blockDim.x) low[i] = high[i] = 0;
  }

  MCSIM_INLINE void add(TallyCell* cells, u32 cell, i64 units) {
    const auto lower = static_cast<u32>(units);
    const i64 upper = (units >> 32) + (atomicAdd(low + cell, lower) + lower < lower ? 1 : 0);
    const i64 carry = (upper + atomicAdd(high + cell, static_cast<u32>(upper))) >> 32;
    if (carry != 0) atomicAdd(&cells[cell].high, static_cast<u64>(carry));
  }

  MCSIM_INLINE void flush(TallyCell* cells) const {
    for (u32 i = threadIdx.x; i < kCells; i += blockDim.x) {
      if ((low[i] | high[i]) != 0) add_to_cell(cells[i], static_cast<u64>(high[i]) << 32 | low[i], 0);
    }
  }
};

}  // namespace mcsim::cuda
