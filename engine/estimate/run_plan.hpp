// What a run must add up for its experiment, and where in the totals each sum lies.
#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "engine/estimate/numbering.hpp"
#include "engine/worker.hpp"

namespace mcsim {

/// What is known of an output's column before the run. It depends on the plain model and the seed alone.
struct ColumnPilot {
  bool is_certain = false;  ///< no draw can reach it
  std::optional<SketchPlan> sketch;
};

/// For each column of the outputs. If any asks for tails or a histogram, a pilot is run on one core.
std::vector<ColumnPilot> pilot_columns(const Model& model, const LoweredModel& plain, std::uint64_t seed,
                                       const std::atomic<bool>& stop);

/// What the back ends run.
struct Optimised {
  explicit Optimised(const ir::Program& lowered);
  ir::Program program;
  ir::Evaluator setup;
};

struct RunPlan {
  RunPlan(Experiment designed, std::vector<ColumnPilot> pilots, bool with_samples);

  /// A stretch of rows that all go to one group.
  struct Slice {
    int group = 0;
    std::uint64_t end = 0;
  };
  /// Without replicates, where this row goes. Sketches hold nothing on how antithetic partners move together, so their
  /// errors come from 32 groups. These take turns at slices that grow fourfold, so a long run has few slices.
  /// A derived value with a quantile in it needs the groups too.
  Slice group_at(std::uint64_t row) const;
  int groups() const;

  Experiment experiment;
  std::vector<ColumnPilot> column_pilots;
  Numbering numbering;
  Folds folds;
  std::map<std::pair<int, int>, int> pair_index;  ///< by columns, the lower first
  std::map<int, int> sketch_index;                ///< by output column; a partner's sketch is the next
  /// Of the samples. folds.sampled has a column for each, and for each partner next to it.
  std::vector<std::string> sample_names;

 private:
  void add_pilots_of_copies();
  void add_sketches(int column);
  void add_pairs(const Quantity& first, const Quantity& second);
  void add_pairs(const DerivedPlan& derived);
  void add_sample(std::string name, const Quantity& quantity);
};

}  // namespace mcsim
