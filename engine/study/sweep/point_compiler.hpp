// Turns the small points of a sweep into jobs. Where it can, it gives a program that it already has new values, which
// takes a small part of the time of lowering and optimising the model again.
#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "engine/run/run.hpp"
#include "engine/study/sweep/sweep_points.hpp"
#include "engine/worker.hpp"

namespace mcsim {

struct CompiledPoint;

/// A point whose result needs one pass over its paths.
class ReadyPoint {
 public:
  ReadyPoint(std::shared_ptr<const CompiledPoint> code, ir::Evaluator setup, std::vector<ParameterValue> parameters);

  /// It refers to this object.
  Job job() const;
  /// Of the job.
  std::uint32_t paths() const;
  /// That of a single run, apart from `execution`. Nothing if a path failed or a tally overflowed, which only such a
  /// run can explain or mend.
  std::optional<Result> result(Totals totals) const;

 private:
  std::shared_ptr<const CompiledPoint> code_;
  ir::Evaluator setup_;
  std::vector<ParameterValue> parameters_;
};

/// Whether the points of a model like this one are small, and need one pass each.
bool has_small_points(const Model& model, const LoweredModel& plain, const RunOptions& options);

/// Many threads may use it at once.
class PointCompiler {
 public:
  /// Both must outlive it.
  PointCompiler(const SweepPoints& points, const RunOptions& options) : points_(points), options_(options) {}

  /// Nothing if the point has a fault or is not small, so that it needs a run of its own.
  std::optional<ReadyPoint> prepare(std::uint64_t index, const std::atomic<bool>& stop);

  /// How many points were lowered.
  std::uint64_t lowerings() const { return lowerings_; }

 private:
  std::shared_ptr<CompiledPoint> compile(std::uint64_t index, const std::atomic<bool>& stop);

  const SweepPoints& points_;
  const RunOptions& options_;
  std::atomic<std::uint64_t> lowerings_ = 0;
  std::mutex mutex_;  // guards what follows, and the tree below root_
  std::shared_ptr<CompiledPoint> root_;
  std::size_t kept_ = 0;
};

}  // namespace mcsim
