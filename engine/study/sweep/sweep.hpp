// Runs the points of a sweep. Each has the numbers of a single run.
#pragma once

#include <functional>

#include "engine/result/sweep_result.hpp"
#include "engine/run/run.hpp"
#include "engine/study/sweep/sweep_points.hpp"

namespace mcsim {

/// Gives out the points of a sweep that several runners share.
struct PointSource {
  /// The next points, perhaps more or fewer than wanted; none when all are given out. The runner must run them all.
  /// It may wait for another process, and is called by one thread at a time.
  std::function<std::vector<std::uint64_t>(std::size_t wanted)> take;
  std::uint64_t expected = 0;  ///< about how many this runner will get, for its choice of hardware
};

struct SweepOptions {
  RunOptions run;  ///< its on_progress counts points; it takes no samples
  /// If set, it runs each point that shares no GPU launch, in place of run(). It is called from several threads at
  /// once.
  std::function<Result(const Model&, const RunOptions&)> run_point = {};
  std::uint64_t shard = 1, shards = 1;  ///< shard I of N has the points I - 1, I - 1 + N, ...
  std::optional<PointSource> source;    ///< if set, it names the points to run
  /// Called on the caller's thread about every 20 ms, and after the last point. `sweep.points` is then in no order.
  /// With a source, it may move the points out to hand them on.
  std::function<void(SweepResult& sweep)> on_tick;
};

/// Adds the points that `sweep` lacks. After an interrupt or an exception it has all that finished, perhaps with gaps.
/// A point's own fault is stored with it. Throws InputError for a fault of the model, and BackendError.
void run_points(const SweepPoints& points, const SweepOptions& options, SweepResult& sweep);

/// The points of this shard that `sweep` lacks, in order.
std::vector<std::uint64_t> missing_points(std::uint64_t size, const SweepOptions& options, const SweepResult& sweep);

/// Drops the points after the first gap in this shard's sequence.
void keep_prefix(SweepResult& sweep, const SweepOptions& options);

}  // namespace mcsim
