// A sketch while it is filled: every bin has its place, and only those in use are ever touched.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "engine/worker.hpp"

namespace mcsim::cpu {

class SketchTable {
 public:
  /// The fold outlives the table.
  explicit SketchTable(const Folds::Sketched& fold);

  /// NaNs are left out. `batches` has each value's batch, or is null if the fold keeps none apart.
  void add(std::span<const double> values, const double* batches);
  /// Of all that was added since the last call.
  Sketch take();

 private:
  struct Cell {
    std::uint64_t count, offsets;
    double min, max;
  };

  std::span<const SketchPiece> pieces_;
  std::unique_ptr<Cell[]> cells_;
  std::vector<std::uint64_t> used_;  // a bit for each cell; the others hold anything
};

}  // namespace mcsim::cpu
