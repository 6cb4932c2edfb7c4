// A job, and the worker that runs ranges of its paths.
#pragma once

#include <atomic>
#include <cstdint>
#include <optional>
#include <stdexcept>
#include <vector>

#include "engine/stats/totals.hpp"
#include "models/ir/evaluator.hpp"

namespace mcsim {

/// What a worker adds up beside each column's Moments. A column may be named any number of times.
struct Folds {
  struct Pair {
    int first = 0, second = 0;
  };
  struct Sketched {
    int column = 0;
    SketchPlan plan;
    /// If this is a column, it holds each path's batch, and each bin is split as split_by_batch() expects.
    int batch_column = -1;

    int cells() const { return batch_column < 0 ? plan.bins : plan.bins * kSketchBatches; }
  };
  std::vector<Pair> pairs;
  std::vector<Sketched> sketches;
  /// These take memory for each path of a range, so the caller keeps its ranges short. A range may be under grain().
  std::vector<int> sampled;

  bool empty() const { return pairs.empty() && sketches.empty() && sampled.empty(); }
};

/// What it refers to outlives the workers.
struct Job {
  const ir::Program& program;
  const ir::Evaluator& setup;  ///< of this program, after run_setup()
  std::uint64_t seed = 0;
  std::vector<double> tally_scales;
  /// If not, a worker that meets a failure may leave out all higher paths, and only first_failed counts.
  bool skip_failures = false;
  Folds folds = {};
  /// If set, a core lists the weights of a large tally and leaves them to the caller, who keeps its ranges short.
  bool lists_weights = false;

  /// Tells whether a core does so for a tally of this size.
  bool lists_tally_of(int size) const { return lists_weights && size > kMostBinsForEachCore; }
};

/// Any range below rng::kMaxPaths, odd ends included.
struct PathRange {
  std::uint64_t first = 0;
  std::uint64_t count = 0;
};

/// A back end cannot start or go on. The message gives the reason.
struct BackendError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Runs one job on one core or one GPU, from one thread, in memory that does not grow with the range.
class Worker {
 public:
  virtual ~Worker() = default;
  /// The least range that keeps it busy.
  virtual std::uint64_t grain() const = 0;
  /// Nothing if `abort` was set, which it notices within a few tenths of a second even inside an endless path.
  virtual std::optional<Totals> run(PathRange range, const std::atomic<bool>& abort) = 0;
};

}  // namespace mcsim
