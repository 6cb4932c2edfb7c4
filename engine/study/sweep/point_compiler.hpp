// Turns the small points of a sweep into jobs. Where it can, it gives a program that it already has new values, which
// takes a small part of the time of lowering and optimising the model again.
#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "engine/run/run_context.hpp"
#include "engine/store/run_state.hpp"
#include "engine/study/sweep/sweep_points.hpp"
#include "engine/worker.hpp"

namespace mcsim {

struct CompiledPoint;

/// A point whose result needs one pass over its paths.
class ReadyPoint {
 public:
  ReadyPoint(std::shared_ptr<const CompiledPoint> code, ir::Evaluator setup, std::vector<ParameterValue> parameters);

  /// The job refers to this object.
  Job job() const;
  /// Gives the number of the job's paths.
  std::uint32_t paths() const;
  /// These give what a single run would have with these totals, in which no path failed and no tally overflowed.
  Result result(Totals totals) const;
  RunState state(Totals totals) const;

 private:
  std::shared_ptr<const CompiledPoint> code_;
  ir::Evaluator setup_;
  std::vector<ParameterValue> parameters_;
};

/// Whether the points of a model like this one are small, and need one pass each.
bool has_small_points(const RunContext& context);

/// Many threads may use it at once.
class PointCompiler {
 public:
  /// Both arguments must outlive it.
  PointCompiler(const SweepPoints& points, const RunOptions& options) : points_(points), options_(options) {}

  /// Gives nothing if the point has a fault or is not small, so that it needs a run of its own.
  std::optional<ReadyPoint> prepare(std::uint64_t index, const std::atomic<bool>& stop);

  /// How many points were lowered.
  std::uint64_t lowerings() const { return lowerings_; }

 private:
  std::shared_ptr<CompiledPoint> compile(std::uint64_t index, const std::atomic<bool>& stop);

  const SweepPoints& points_;
  const RunOptions& options_;
  std::atomic<std::uint64_t> lowerings_ = 0;
  std::mutex mutex_;  // It guards what follows, and the tree below root_
  std::shared_ptr<CompiledPoint> root_;
  std::size_t kept_ = 0;
};

}  // namespace mcsim
