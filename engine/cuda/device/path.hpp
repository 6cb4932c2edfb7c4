// What the generated code of a path stands on.
#pragma once

#include "engine/cuda/device/draws.hpp"
#include "engine/cuda/device/sums.hpp"
#include "engine/cuda/device/tallies.hpp"
#include "engine/cuda/device/team.hpp"
#include "rng/arithmetic.hpp"

namespace mcsim::cuda {

/// Repeats a statement for each step, path or pass of a turn.
#define MCSIM_EACH(slot, count) MCSIM_UNROLL for (int slot = 0; slot < (count); ++slot)

/// A thread looks whether its path is still wanted after about this many instructions: milliseconds apart.
inline constexpr int kWorkBetweenPolls = 1 << 17;

MCSIM_INLINE bool is_wanted(const Launch& launch, u64 path) {
  return path < *static_cast<const volatile u64*>(&launch.status->wanted_below);
}

/// Passes an abort on to the other threads. Reading the host's memory is so slow that only one thread may do it, every
/// 8 ms.
MCSIM_INLINE void heed_host(const Launch& launch) {
  u64 nanoseconds;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(nanoseconds));
  const auto period = static_cast<u32>(nanoseconds >> 23);
  u32* const last = &launch.status->last_look;
  if (*static_cast<volatile u32*>(last) == period || atomicExch(last, period) == period) return;
  if (*static_cast<const volatile int*>(launch.abandoned) != 0) launch.status->wanted_below = 0;
}

/// Unlike __ldg, these let the compiler merge equal reads, and drop or move those that a branch does not need.
MCSIM_INLINE double read_shared(const double* element) {
  double x;
  asm("ld.global.nc.f64 %0, [%1];" : "=d"(x) : "l"(element));
  return x;
}

/// Each shared array starts at an even place, and is padded to an even length.
MCSIM_INLINE double2 read_shared_pair(const double* even_element) {
  double2 pair;
  asm("ld.global.nc.v2.f64 {%0, %1}, [%2];" : "=d"(pair.x), "=d"(pair.y) : "l"(even_element));
  return pair;
}

/// The compiler must not keep the element in a register from an earlier read.
MCSIM_INLINE double read_again(const volatile double& element) { return element; }

/// An address beyond the array does no harm.
MCSIM_INLINE void prefetch(const double* element) { asm volatile("prefetch.global.L1 [%0];" : : "l"(element)); }

/// rng::safe_index for whole numbers.
template <class Integer>
MCSIM_INLINE int whole_index(Integer x, int size) {
  return x >= 0 && x < size ? static_cast<int>(x) : 0;
}

/// `Shape` holds the facts about the program that the emitter writes out.
template <class Shape>
struct PathBase : Shape {
  using Team = cuda::Team<Shape::kTeam>;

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
      heed_host(launch);
      const bool wanted = Team::any(is_wanted(launch, index()));
      work_left = wanted ? kWorkBetweenPolls : 0;
      failed |= !wanted;
    }
    return !failed;
  }

  // These give an element of the long arrays. Lanes that run at once should read side by side: so the paths of a warp
  // have their elements interleaved, and a team has its own in one stretch.

  MCSIM_INLINE double& near(int element) const {
    extern __shared__ double near_arrays[];
    if constexpr (Shape::kTeam > 1) return near_arrays[Team::place_in_block() * Shape::kNearElements + element];
    return near_arrays[element * Shape::kBlockPaths + threadIdx.x];
  }

  MCSIM_INLINE double& far(int element) const {
    const u64 place = blockIdx.x * Shape::kBlockPaths + Team::place_in_block();
    if constexpr (Shape::kTeam > 1) return (launch.far_arrays + place * Shape::kFarElements)[element];
    return (launch.far_arrays + place / kWarp * Shape::kFarElements * kWarp +
            lane())[static_cast<i64>(element) * kWarp];
  }

  MCSIM_INLINE double& recorded(int column) const {
    return launch.records[static_cast<u64>(column) * launch.rows + row];
  }

  MCSIM_INLINE void record(int column, double value) {
    if constexpr (Shape::kFused) {
      held[column] = value;
    } else if (!failed && Team::is_leader()) {
      recorded(column) = value;
    }
  }

  /// A tally has the cells [batch][bin] from `first_cell` on. Its windows go by the cells of the first copy.
  MCSIM_INLINE void tally(u64 first_cell, int bins, double scale, int bin, double weight) const {
    if (failed || !Team::is_leader()) return;
    const u32 cell = (launch.first_path_low + row) / 2 % kBatchesOfTally * bins + bin;
    const double units = weight * scale;
    TallyCell* const cells = tally_cells() + first_cell;
    if (__builtin_expect(!(rng::abs(units) >= kLeastUnits && rng::abs(units) < kUnitsLimit), 0)) {
      if (weight == 0) return;
      return add_to_window(launch.windows, launch.window_mask, launch.tallies + first_cell + cell,
                           undoing ? -weight : weight);
    }
    const i64 amount = __double2ll_rn(undoing ? -units : units);
    if (first_cell < Shape::kNearCells) return near_cells().add(tally_cells(), first_cell + cell, amount);
    add_to_cell(cells[cell], amount, amount >> 63);
  }

  /// This block's copy.
  MCSIM_INLINE TallyCell* tally_cells() const {
    return launch.tallies + (blockIdx.x & launch.tally_copy_mask) * Shape::kTallyCells;
  }

  static MCSIM_INLINE NearCells<Shape::kNearCells>& near_cells() {
    __shared__ NearCells<Shape::kNearCells> cells;
    return cells;
  }

  /// After a run of the path: whether it must run once more.
  MCSIM_INLINE bool must_undo() {
    if constexpr (Shape::kTallyCells > 0) undoing = failed && launch.skip_failures && !undoing;
    return undoing;
  }

  MCSIM_INLINE void report_failure() const {
    if (!Team::is_leader()) return;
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
