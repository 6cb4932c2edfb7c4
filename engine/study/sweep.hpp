// Runs the points of a sweep. Each is a single run of its own, so it has the numbers of one.
#pragma once

#include <functional>

#include "engine/run/run.hpp"
#include "engine/study/sweep_points.hpp"
#include "engine/study/sweep_result.hpp"

namespace mcsim {

struct SweepOptions {
  RunOptions run;  ///< its on_progress counts points; it takes no samples
  /// Runs one point. It is called from several threads at once.
  std::function<Result(const Model&, const RunOptions&)> run_point = mcsim::run;
  std::uint64_t shard = 1, shards = 1;  ///< shard I of N has the points I - 1, I - 1 + N, ...
  /// Called on the caller's thread about every 20 ms. `sweep.points` is then in no order.
  std::function<void(const SweepResult& sweep)> on_tick;
};

/// Adds the points that `sweep` lacks. After an interrupt or an exception it has all that finished, perhaps with gaps.
/// A point's own fault is stored with it. Throws InputError for a fault of the model, and BackendError.
void run_points(const SweepPoints& points, const SweepOptions& options, SweepResult& sweep);

/// Drops the points after the first gap in this shard's sequence.
void keep_prefix(SweepResult& sweep, const SweepOptions& options);

}  // namespace mcsim
