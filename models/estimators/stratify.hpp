// Drives a program's draws by Sobol points or a Latin hypercube.
#pragma once

#include "models/estimators/draw_counts.hpp"
#include "models/estimators/points.hpp"

namespace mcsim::estimators {

/// The dimensions go first to the draws outside the steps, then to the knots of the normals that each step draws. All
/// other draws stay as they are, and each path keeps its law. `draw_counts` counts the draws of the model's own path.
/// `program` may hold several copies of that path, which all see one point.
ir::Program stratify(const ir::Program& program, const DrawCounts& draw_counts, const PointSet& set);

}  // namespace mcsim::estimators
