// The loops around a generated path.
#pragma once

#include "engine/cuda/device/fused.hpp"
#include "engine/cuda/device/refill.hpp"

namespace mcsim::cuda {

/// With a turn unrolled, the compiler sees which word of a block each draw takes. Failure and abort are looked for
/// only between stretches of turns.
template <class Path>
MCSIM_INLINE void run_all_steps(Path& path) {
  constexpr u32 kTurn = Path::kUnrollSteps ? Path::kStepsATurn : 1;
  constexpr u32 kStretch = (kWorkBetweenPolls / (kTurn * Path::kStepWork) + 1) * kTurn;
  const u32 steps = path.launch.steps;
  for (u32 turn = 0; turn * kTurn < steps;) {
    const u32 end = ::min(turn * kTurn + kStretch, steps);
    if (!__any_sync(kAllLanes, path.may_spend((end - turn * kTurn) * Path::kStepWork))) return;
#pragma unroll 1
    do {
      __builtin_assume(turn <= 0x7fffffffU / kTurn);
      const u32 first = turn * kTurn;
      path.look_ahead(first);
      if (__builtin_expect(turn == steps / kTurn, 0) && kTurn > 1) {
        MCSIM_UNROLL
        for (u32 i = 0; i + 1 < kTurn; ++i) {
          if (i < steps % kTurn) path.step(first + i, i);
        }
        return;
      }
      MCSIM_UNROLL
      for (u32 i = 0; i < kTurn; ++i) path.step(first + i, i);
    } while (++turn < (end + kTurn - 1) / kTurn);
  }
}

/// Every loop ends by a vote. That brings the lanes together again after a sampler that rejects, and lets the compiler
/// keep what they have in common in the warp's own registers. So a lane with nothing to do runs along as a failed path.
template <class Path>
MCSIM_INLINE void run_whole_path(Path& path, int slot) {
  bool takes_part = path.row < path.launch.rows;  // a negative row does not
  do {
    path.failed = !takes_part;
    path.init(slot);
    if constexpr (Path::kHasSteps) run_all_steps(path);
    path.finish(slot);
    path.follows_partner = false;
    if (Path::kCountsSteps && !path.failed) path.total_steps += path.reported_steps(path.launch.steps);
    const bool must_undo = takes_part && path.must_undo();
    if (__builtin_expect(takes_part && path.failed && !must_undo, 0)) path.report_failure();
    takes_part = must_undo;
  } while (Path::kTallyCells > 0 && __any_sync(kAllLanes, takes_part));
  path.follows_partner = !path.failed && slot % 2 == 0;
}

template <class Path>
MCSIM_INLINE void run_recording(Path& path) {
  constexpr int kTurn = Path::kPathsATurn;
  constexpr int kUnroll = Path::kUnrollPaths ? kTurn : 1;
  for (Rows rows; __any_sync(kAllLanes, !(rows = take_chunk<kTurn>(path.launch)).empty());) {
#pragma unroll 1
    for (int first = rows.begin + kTurn * Path::Team::place_in_warp(); __any_sync(kAllLanes, first < rows.end);
         first += kTurn * Path::Team::kInWarp) {
      path.row = first;
      if constexpr (!Path::kHasSteps) path.look_ahead(0);
      path.follows_partner = false;
#pragma unroll kUnroll
      for (int i = 0; i < kTurn; ++i) {
        path.row = first + i;
        run_whole_path(path, i);
      }
    }
  }
}

template <class Path>
MCSIM_INLINE void run_paths(Path& path) {
  const Launch& launch = path.launch;
  if constexpr (Path::kDrawsNormals) load_edges(normal_edges, ziggurats(launch).normal);
  if constexpr (Path::kDrawsExponentials) load_edges(exponential_edges, ziggurats(launch).exponential);
  if constexpr (Path::kNearCells > 0) path.near_cells().clear();
  __syncthreads();
  if constexpr (Path::kStops) {
    Refiller<Path>(path).run();
  } else if constexpr (Path::kFused) {
    run_fused(path);
  } else {
    run_recording(path);
  }
  if constexpr (Path::kNearCells > 0) {
    __syncthreads();
    path.near_cells().flush(path.tally_cells());
  }
  if constexpr (Path::kCountsSteps) {
    const u64 steps = warp_sum(Path::Team::is_leader() ? path.total_steps : 0);
    if (lane() == 0) atomicAdd(&launch.status->steps, steps);
  }
}

template <class Path, class Values, class ShortArrays>
MCSIM_INLINE void run_shared(const SharedLaunch& shared) {
  const u64 job = blockIdx.y;
  Launch launch = shared.common;
  launch.steps = shared.steps[job];
  launch.status += job;
  launch.records += job * Path::kColumns * launch.rows;
  launch.tallies += job * Path::kTallyCells;
  launch.far_arrays += job * gridDim.x * Path::kBlockPaths * Path::kFarElements;
  const auto run = [&](const Values& values) {
    ShortArrays arrays;
    Path path(launch, values, arrays);
    run_paths(path);
  };
  const Values& values = static_cast<const Values*>(shared.values)[job];
  // A copy stays in registers, which only a few values can afford.
  if constexpr (sizeof(Values) <= 256) {
    run(Values(values));
  } else {
    run(values);
  }
}

}  // namespace mcsim::cuda
