// The loops around a generated path. The grid just fills the card, and each warp takes chunks of rows until none is
// left.
#pragma once

#include "engine/cuda/device/fused.hpp"
#include "engine/cuda/device/path.hpp"

namespace mcsim::cuda {

struct Rows {
  u32 begin = 0, end = 0;
  MCSIM_INLINE bool empty() const { return begin >= end; }
};

/// Called by a whole warp.
MCSIM_INLINE Rows take_chunk(const Launch& launch) {
  u32 begin = 0;
  if (lane() == 0) {
    begin = atomicAdd(&launch.status->next_row, launch.chunk);
    const u64 first_path = static_cast<u64>(launch.path_high) << 32 | launch.first_path_low;
    if (!is_wanted(launch, first_path + begin)) begin = launch.rows;
  }
  begin = __shfl_sync(kAllLanes, begin, 0);
  return {begin, ::min(begin + launch.chunk, launch.rows)};
}

/// A turn is two steps where that lets the compiler see which word of a block each draw takes. The inner loop tests
/// nothing but its counter.
template <class Path>
MCSIM_INLINE void run_all_steps(Path& path) {
  constexpr int kStepsATurn = Path::kUnrollSteps ? 2 : 1;
  constexpr int kTurnWork = kStepsATurn * Path::kStepWork;
  constexpr int kTurnsAStretch = kWorkBetweenPolls / kTurnWork + 1;
  const int turns = path.launch.steps / kStepsATurn;
  for (int turn = 0; turn < turns;) {
    const int stretch = ::min(turns - turn, kTurnsAStretch);
    if (!path.may_spend(stretch * kTurnWork)) return;
#pragma unroll 1
    for (const int end = turn + stretch; turn < end; ++turn) {
      MCSIM_UNROLL
      for (int i = 0; i < kStepsATurn; ++i) path.step(kStepsATurn * turn + i);
    }
  }
  if (kStepsATurn * turns < path.launch.steps) path.step(kStepsATurn * turns);
}

template <class Path>
MCSIM_INLINE void run_whole_path(Path& path) {
  do {
    path.failed = false;
    path.init();
    if constexpr (Path::kHasSteps) run_all_steps(path);
    path.finish();
    path.follows_partner = false;
  } while (path.must_undo());
}

/// For paths of one length. Calls keep() after each that did not fail.
template <class Path, class Keep>
MCSIM_INLINE void run_chunk(Path& path, Rows rows, const Keep& keep) {
  constexpr int kGroup = Path::kPairsPaths ? 2 : 1;
  constexpr int kUnroll = Path::kUnrollPaths ? kGroup : 1;
  const bool starts_even = path.launch.first_path_low % 2 == 0;
#pragma unroll 1
  for (u32 row = rows.begin + kGroup * lane(); row < rows.end; row += kGroup * kWarp) {
#pragma unroll kUnroll
    for (int i = 0; i < kGroup; ++i) {
      if (i == 1 && row + 1 == rows.end) break;
      path.row = row + i;
      path.follows_partner = i == 1 && starts_even && !path.failed;
      run_whole_path(path);
      if (__builtin_expect(path.failed, 0)) {
        path.report_failure();
      } else {
        keep();
      }
    }
  }
}

template <class Path>
MCSIM_INLINE void run_recording(Path& path) {
  for (Rows rows = take_chunk(path.launch); !rows.empty(); rows = take_chunk(path.launch)) run_chunk(path, rows, [] {});
}

/// A launch that is given a record buffer has empty bounds, so the same kernel also serves the general route.
template <class Path>
MCSIM_INLINE void run_fused(Path& path) {
  const Launch& launch = path.launch;
  __shared__ ColumnWords gathered[Path::kColumns];
  for (ColumnWords& column : gathered) clear_column(column);
  __syncthreads();
  for (Rows rows = take_chunk(launch); !rows.empty(); rows = take_chunk(launch)) {
    FusedColumn sums[Path::kColumns];
    MCSIM_UNROLL
    for (int c = 0; c < Path::kColumns; ++c) sums[c] = FusedColumn(launch.bounds[c]);
    run_chunk(path, rows, [&] {
      MCSIM_UNROLL
      for (int c = 0; c < Path::kColumns; ++c) {
        if (sums[c].try_add(launch.bounds[c], path.held[c])) continue;
        if (launch.records != nullptr) {
          path.recorded(c) = path.held[c];
        } else if (!rng::is_nan(path.held[c])) {
          add_missed(gathered[c], path.held[c]);
        }
      }
    });
    if (launch.records != nullptr) continue;
    MCSIM_UNROLL
    for (int c = 0; c < Path::kColumns; ++c) sums[c].add_to(gathered[c]);
  }
  __syncthreads();
  for (int c = 0; c < Path::kColumns; ++c) merge_column(launch.columns[c], gathered[c]);
}

/// For paths that stop: a lane whose path has ended takes the next one while the others go on. Finishing and starting
/// stall the rest of the warp, so that is put off until the idle lanes have lost as much as it costs.
template <class Path>
class Refiller {
 public:
  MCSIM_INLINE explicit Refiller(Path& path) : path_(path) {}

  MCSIM_INLINE void run() {
    for (int idle_turns = 0;;) {
      const u32 idle = __ballot_sync(kAllLanes, !running_);
      idle_turns += __popc(idle);
      if (idle == kAllLanes || idle_turns > Path::kPatience) {
        idle_turns = 0;
        refill();
        if (!__any_sync(kAllLanes, occupied_)) break;
      }
      take_turn();
    }
    const u64 steps = warp_sum(total_steps_);
    if (lane() == 0) atomicAdd(&path_.launch.status->steps, steps);
  }

 private:
  /// All lanes start a turn on an even step, so they agree on which draws need a new block.
  static constexpr int kStepsATurn = Path::kPairsSteps ? 2 : 1;

  MCSIM_INLINE void take_turn() {
    constexpr int kUnroll = Path::kUnrollSteps ? kStepsATurn : 1;
    running_ = running_ && path_.may_spend(kStepsATurn * Path::kStepWork);
    const int turn = static_cast<u32>(steps_) / kStepsATurn;
#pragma unroll kUnroll
    for (int i = 0; i < kStepsATurn; ++i) {
      if (running_) {
        path_.step(kStepsATurn * turn + i);
        ++steps_;
        running_ = goes_on();
      }
    }
  }

  MCSIM_INLINE bool goes_on() const { return !path_.stopped() & (steps_ < path_.launch.steps); }

  MCSIM_INLINE void refill() {
    if (occupied_ && !running_) finish();
    if (pool_.empty() && !exhausted_) {
      pool_ = take_chunk(path_.launch);
      exhausted_ = pool_.empty();
    }
    const u32 vacant = __ballot_sync(kAllLanes, !occupied_);
    const u32 row = pool_.begin + __popc(vacant & ((1U << lane()) - 1));
    if (!occupied_ && row < pool_.end) {
      path_.row = row;
      occupied_ = true;
    }
    pool_.begin = ::min(pool_.begin + __popc(vacant), pool_.end);
    if (occupied_ && !running_) {
      path_.failed = false;
      path_.init();
      steps_ = 0;
      running_ = goes_on();
    }
  }

  MCSIM_INLINE void finish() {
    if (!path_.failed) path_.finish();
    if (path_.must_undo()) return;
    occupied_ = false;
    if (path_.failed) {
      path_.report_failure();
    } else {
      total_steps_ += ::max(steps_, 1);
    }
  }

  Path& path_;
  Rows pool_;
  bool exhausted_ = false;
  bool occupied_ = false;
  bool running_ = false;
  int steps_ = 0;
  u64 total_steps_ = 0;
};

template <class Path>
MCSIM_INLINE void run_paths(Path& path) {
  const Launch& launch = path.launch;
  if constexpr (Path::kDrawsNormals) load_edges(normal_edges, ziggurats(launch).normal);
  if constexpr (Path::kDrawsExponentials) load_edges(exponential_edges, ziggurats(launch).exponential);
  __syncthreads();
  if constexpr (Path::kStops) {
    Refiller<Path>(path).run();
  } else if constexpr (Path::kFused) {
    run_fused(path);
  } else {
    run_recording(path);
  }
}

}  // namespace mcsim::cuda
