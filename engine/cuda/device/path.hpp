// What the generated code of a path stands on.
#pragma once

#include "engine/cuda/device/draws.hpp"
#include "engine/cuda/device/sums.hpp"
#include "rng/arithmetic.hpp"

namespace mcsim::cuda {

/// Repeats a statement for each step, path or pass of a turn.
#define MCSIM_EACH(slot, count) MCSIM_UNROLL for (int slot = 0; slot < (count); ++slot)

/// A thread looks whether its path is still wanted after about this many instructions: milliseconds apart.
inline constexpr int kWorkBetweenPolls = 1 << 17;

MCSIM_INLINE bool is_wanted(const Launch& launch, u64 path) {
  return path < *static_cast<const volatile u64*>(&launch.status->wanted_below);
}

/// rng::safe_index for whole numbers.
MCSIM_INLINE int whole_index(int x, int size) { return x >= 0 && x < size ? x : 0; }

/// Adds a whole number below 2^84 in size.
MCSIM_INLINE void add_to_cell(TallyCell& cell, double units) {
  u64 high = static_cast<u64>(rng::abs(units) * 0x1p-64);
  u64 low = static_cast<u64>(rng::fma(static_cast<double>(high), -0x1p64, rng::abs(units)));
  if (units < 0) {
    high = ~high + (low == 0 ? 1 : 0);
    low = -low;
  }
  if (atomicAdd(&cell.low, low) + low < low) ++high;
  if (high != 0) atomicAdd(&cell.high, high);
}

/// `Shape` holds the facts about the program that the emitter writes out.
template <class Shape>
struct PathBase : Shape {
  const Launch& launch;
  u32 row = 0;
  bool failed = false;
  /// This is path 2k + 1, and this thread has just run all of path 2k.
  bool follows_partner = false;
  /// The path has failed, and runs again to take back what it tallied.
  bool undoing = false;
  int work_left = kWorkBetweenPolls;
  u64 total_steps = 0;  ///< of this thread's paths
  double held[kMaxFusedColumns] = {};

  MCSIM_INLINE explicit PathBase(const Launch& launch) : launch(launch) {}

  MCSIM_INLINE u64 index() const { return static_cast<u64>(launch.path_high) << 32 | (launch.first_path_low + row); }
  MCSIM_INLINE Address address(int step, int visit) const {
    return {index(), static_cast<u32>(step), static_cast<u32>(visit)};
  }

  /// Whether a loop may do this much more work. A path that is no longer wanted counts as failed.
  MCSIM_INLINE bool may_spend(int work) {
    work_left -= work;
    if (__builtin_expect(work_left < 0, 0)) {
      // The host is far away, so each look is left to a few warps.
      const bool looks = (clock() >> 10) % 8 == 0;
      if (looks && *static_cast<const volatile int*>(launch.abandoned) != 0) launch.status->wanted_below = 0;
      const bool wanted = is_wanted(launch, index());
      work_left = wanted ? kWorkBetweenPolls : 0;
      failed |= !wanted;
    }
    return !failed;
  }

  /// An element of the long arrays. The lanes of a warp have theirs side by side.
  MCSIM_INLINE double& scratch(int element) const {
    const u64 warp = (blockIdx.x * kBlockThreads + threadIdx.x) / kWarp;
    return (launch.scratch + warp * Shape::kScratchElements * kWarp + lane())[static_cast<i64>(element) * kWarp];
  }

  MCSIM_INLINE double& recorded(int column) const {
    return launch.records[static_cast<u64>(column) * launch.rows + row];
  }

  MCSIM_INLINE void record(int column, double value) {
    if constexpr (Shape::kFused) {
      held[column] = value;
    } else {
      recorded(column) = value;
    }
  }

  /// A tally has the cells [batch][bin] from `first_cell` on, then one that counts the weights that did not fit.
  MCSIM_INLINE void tally(u64 first_cell, int bins, double scale, int bin, double weight) const {
    if (failed) return;
    const u64 copy = blockIdx.x & launch.tally_copy_mask;
    const u32 batch = static_cast<u32>(index()) / 2 % kBatchesOfTally;
    const double units = rng::round(weight * scale);
    const bool fits = rng::abs(units) < 0x1p84;
    const u32 cell = fits ? batch * bins + bin : kBatchesOfTally * bins;
    const double amount = fits ? units : 1;
    add_to_cell(launch.tallies[copy * Shape::kTallyCells + first_cell + cell], undoing ? -amount : amount);
  }

  /// After a run of the path: whether it must run once more.
  MCSIM_INLINE bool must_undo() {
    if constexpr (Shape::kTallyCells > 0) undoing = failed && launch.skip_failures && !undoing;
    return undoing;
  }

  MCSIM_INLINE void report_failure() const {
    const u64 earlier = atomicAdd(&launch.status->failed_paths, 1ULL);
    if (launch.failed_paths != nullptr) launch.failed_paths[earlier] = index();
    if (index() < *static_cast<const volatile u64*>(&launch.status->first_failed)) {
      atomicMin(&launch.status->first_failed, index());
      if (!launch.skip_failures) atomicMin(&launch.status->wanted_below, index());
    }
    if (launch.records == nullptr) return;
#pragma unroll 1
    for (int column = 0; column < Shape::kColumns; ++column) recorded(column) = rng::not_a_number();
  }
};

}  // namespace mcsim::cuda
