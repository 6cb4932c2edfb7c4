// Randomised point sets. Each point is uniform on the cube, and the points of a replicate spread evenly over it.
#pragma once

#include <cstdint>
#include <vector>

#include "models/ir/builder.hpp"
#include "models/syntax/model.hpp"

namespace mcsim::estimators {

struct PointSet {
  Sampling kind = Sampling::Sobol;  ///< or LatinHypercube
  std::uint64_t seed = 0;
  std::uint64_t size = 0;  ///< of each replicate of a Latin hypercube
};

/// Emits the coordinates of the point that belongs to the path.
class Point {
 public:
  /// Emits what all coordinates share, so it must come first in the path.
  Point(ir::Builder& out, const PointSet& set, int dimensions);

  /// In [2^-53, 1 - 2^-53]. `dimension` is a Whole.
  ir::Value coordinate(ir::Value dimension) const;

 private:
  ir::Builder& out_;
  Sampling kind_;
  ir::Value key_, size_;
  ir::Variable replicate_, index_;
  int jitter_site_ = 0;
  ir::ArrayId table_{};
  std::vector<ir::Variable> rows_;  // of the table, one for each byte of the index
};

}  // namespace mcsim::estimators
