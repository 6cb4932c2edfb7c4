// An integer histogram that is fine where the quantiles are wanted. sketch_estimate.hpp reads results from it.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "engine/stats/sketch_piece.hpp"

namespace mcsim {

/// Of a histogram to display. What is left out is chosen from the pilot.
struct HistogramShape {
  std::optional<double> low, high;  ///< both or neither; finite, and low < high
  std::optional<int> bins;
};

struct SketchGoal {
  std::vector<double> probabilities;  ///< of all the quantiles and tail means, in any order
  std::optional<HistogramShape> histogram;
  int sketches = 1;  ///< how many the run has: they share the memory
};

/// Bins ascend with the values, and none straddles an edge.
struct SketchPlan {
  std::vector<SketchPiece> pieces;
  int bins = 0;
  bool whole = false;         ///< the pilot had only whole numbers
  std::vector<double> edges;  ///< of the histogram to display, if any

  bool operator==(const SketchPlan&) const = default;
};

/// NaNs in the pilot are left out, and it may be empty. It should have 1000 values or more, and better 16000.
SketchPlan plan_sketch(std::span<const double> pilot, const SketchGoal& goal);

/// Joins up to kSketchBatches bins into one, so that a sketch with batches takes about as much room as this plan.
SketchPlan coarsened_for_batches(SketchPlan plan);
/// Joins bins until about this many are left, or else four for each doubling of the distance from a quantile.
SketchPlan coarsened_to(int bins, SketchPlan plan);

struct SketchBin {
  int index = 0;
  std::uint64_t count = 0;
  std::uint64_t offsets = 0;  ///< the sum of the values' SketchPlace::offset
  double min = 0, max = 0;    ///< a zero here is +0

  bool operator==(const SketchBin&) const = default;
};

/// Sketches of one plan merge, whatever columns they came from.
struct Sketch {
  std::vector<SketchBin> bins;  ///< those that hold a value, ascending

  void merge(const Sketch& other);
  bool operator==(const Sketch&) const = default;
};

/// The plain way to make a sketch, which the back ends must match. NaNs are left out. If each value's batch is given,
/// the sketch's bins are cells, as cell_of() numbers them.
Sketch sketch_of(const SketchPlan& plan, std::span<const double> values, std::span<const double> batches = {});

/// Gives the sketch of each batch.
std::vector<Sketch> split_by_batch(const Sketch& cells);

}  // namespace mcsim
