// Runs many paths of the reference on its own draws, on all cores.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "engine/run/path_error.hpp"
#include "engine/run/run_options.hpp"
#include "validation/reference/path.hpp"
#include "validation/statistics.hpp"

namespace mcsim::validation {

/// Of the lowered model it takes only the outputs' columns, max_steps and whether steps are cut.
/// With `splits` it takes fixed steps, even where the engine takes the solver.
struct ReferenceModel {
  ReferenceModel(const Model& model, const LoweredModel& lowered, std::uint64_t jitter = 0,
                 std::optional<int> splits = {});
  /// It refers to this.
  reference::PathRunner make_runner() const;

  std::unique_ptr<const reference::Script> script;
  reference::ColumnMap columns;
  std::vector<double> leeways;  ///< The engine's solver may be off by this share of each column.
  double max_steps;
  Position at;
};

struct ReferenceJob {
  std::uint64_t paths = 0, seed = 0;
  int threads = 0;  ///< 0 for all
  bool skip_failures = false;
  std::uint64_t sampled_paths = 0;  ///< the first so many keep their values
  const std::atomic<bool>* interrupt = nullptr;
  std::function<void(const Progress&)> on_progress;
};

struct ReferenceTotals {
  std::uint64_t paths = 0, failed_paths = 0, steps = 0;
  std::vector<RunningSums> columns;               ///< They leave out the weights, which the tallies have.
  std::vector<std::vector<RunningSums>> tallies;  ///< for each bin, of the paths that scored in it
  std::vector<double> rows;                       ///< all the columns of each sampled path that did not fail

  /// One column of `rows`, sorted, without the paths that it does not count.
  std::vector<double> sample(std::size_t column) const;
};

/// Paths are added up in their order, so threads change nothing. Throws PathError.
ReferenceTotals simulate(const ReferenceModel& model, const ReferenceJob& job);

}  // namespace mcsim::validation
