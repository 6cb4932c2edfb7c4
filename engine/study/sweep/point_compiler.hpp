// Turns the small points of a sweep into jobs. Where it can, it gives a program that it already has new values, which
// takes a small part of the time of lowering and optimising the model again.
#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "engine/estimate/steps/planner.hpp"
#include "engine/run/run_context.hpp"
#include "engine/store/run_state.hpp"
#include "engine/study/sweep/sweep_points.hpp"
#include "engine/worker.hpp"

namespace mcsim {

struct CompiledPoint;

/// A point whose result needs one pass over its paths, and one for each level of its pairs of grids.
class ReadyPoint {
 public:
  ReadyPoint(std::shared_ptr<CompiledPoint> code, std::vector<ParameterValue> swept,
             std::vector<ParameterValue> parameters);

  /// Gives the same point with its steps halved so many times, alone or in pairs of grids. Throws InputError.
  ReadyPoint on_level(int level, bool is_pair) const;

  /// The job refers to this object.
  Job job() const;
  const RunPlan& plan() const;
  const Model& model() const;
  /// Gives the number of paths that the point's result is to have.
  std::uint64_t paths() const;

  /// These give what a single run would have with these totals, in which no path failed.
  RunTotals run_totals(Totals totals) const;
  Result result(const RunTotals& totals) const;
  RunState state(RunTotals totals) const;

 private:
  std::shared_ptr<CompiledPoint> code_;
  std::vector<ParameterValue> swept_, parameters_;
  ir::Evaluator setup_;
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
