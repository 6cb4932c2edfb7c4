// Paths of uneven length.
#pragma once

#include "engine/cuda/device/chunks.hpp"

namespace mcsim::cuda {

/// For paths that stop: a lane whose path has ended takes the next one while the others go on. Finishing and starting
/// stall the rest of the warp, so that is put off until the idle lanes have lost as much as it costs.
template <class Path>
class Refiller {
 public:
  MCSIM_INLINE explicit Refiller(Path& path) : path_(path) {}

  MCSIM_INLINE void run() {
    // The longer no lane has been idle, the more turns pass between looks, so that long paths seldom pay for one.
    // Beside a heavy step a look costs little, and less than the inner loop would.
    constexpr int kMostTurnsBetweenLooks = Path::kStepWork < 400 ? 16 : 1;
    for (int idle_turns = 0, turns = 1;;) {
      const u32 idle = __ballot_sync(kAllLanes, !running_);
      idle_turns += __popc(idle);
      if constexpr (kMostTurnsBetweenLooks > 1) turns = idle != 0 ? 1 : ::min(2 * turns, kMostTurnsBetweenLooks);
      if (idle == kAllLanes || idle_turns > Path::kPatience) {
        idle_turns = 0;
        refill();
        if (!__any_sync(kAllLanes, occupied_)) break;
      }
      running_ = running_ && path_.may_spend(turns * kStepsATurn * Path::kStepWork);
      int left = turns;
#pragma unroll 1
      do {
        take_turn();
      } while (--left > 0);
    }
  }

 private:
  /// All lanes start a turn on an even step, so they agree on which draws need a new block.
  static constexpr int kStepsATurn = Path::kStepsATurn;

  MCSIM_INLINE void take_turn() {
    const int first = static_cast<u32>(steps_) / kStepsATurn * kStepsATurn;
    path_.look_ahead(first);  // in idle lanes too, which costs less than a branch
    if constexpr (Path::kUnrollSteps) {
      take_steps_from<0>(first);
    } else {
#pragma unroll 1
      for (int i = 0; i < kStepsATurn && running_; ++i) take_step(first, i);
    }
  }

  /// The compiler may decline to unroll a loop, and would then keep the whole path in memory.
  template <int kSlot>
  MCSIM_INLINE void take_steps_from(int first) {
    if (!running_) return;
    take_step(first, kSlot);
    if constexpr (kSlot + 1 < kStepsATurn) take_steps_from<kSlot + 1>(first);
  }

  MCSIM_INLINE void take_step(int first, int slot) {
    path_.step(first + slot, slot);
    steps_ = first + slot + 1;
    running_ = goes_on();
  }

  MCSIM_INLINE bool goes_on() const { return !path_.stopped() & (steps_ < path_.launch.steps); }

  MCSIM_INLINE void refill() {
    if (occupied_ && !running_) finish();
    if (pool_.empty() && !exhausted_) {
      pool_ = take_chunk<1>(path_.launch);
      exhausted_ = pool_.empty();
    }
    const u32 vacant = __ballot_sync(kAllLanes, !occupied_) & Path::Team::kLeaders;
    const int row = pool_.begin + Path::Team::rank_among(vacant);
    if (!occupied_ && row < pool_.end) {
      path_.row = row;
      occupied_ = true;
    }
    pool_.begin = ::min(pool_.begin + __popc(vacant), pool_.end);
    if (occupied_ && !running_) {
      path_.failed = false;
      path_.init(0);
      steps_ = 0;
      running_ = goes_on();
    }
  }

  MCSIM_INLINE void finish() {
    if (!path_.failed) path_.finish(0);
    if (path_.must_undo()) return;
    occupied_ = false;
    if (path_.failed) {
      path_.report_failure();
    } else {
      path_.total_steps += path_.reported_steps(steps_);
    }
  }

  Path& path_;
  Rows pool_;
  bool exhausted_ = false;
  bool occupied_ = false;
  bool running_ = false;
  int steps_ = 0;
};

}  // namespace mcsim::cuda
