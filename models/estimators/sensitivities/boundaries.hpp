// The part of a derivative that comes from paths which a move takes across the boundary of a comparison.
//
// For a comparison whose sides differ by g, that part is the mean of delta(g) g' (value on one side - value on the
// other). Each path finds the comparison that is nearest to its boundary, and if that is within a window, it runs again
// with the comparison turned. So one more run serves any number of parameters.
#pragma once

#include <map>
#include <string>
#include <tuple>

#include "models/estimators/compose.hpp"

namespace mcsim::estimators {

/// A comparison is known by where it was written, which is the same on every grid.
using Comparison = std::tuple<std::string, int, int>;
Comparison comparison_of(const ir::Program& program, const ir::Statement& s);

/// Distances are counted in these widths, and a path is near a boundary at a distance under kFar.
using Windows = std::map<Comparison, double>;
inline constexpr double kFar = 2;

/// Adds a last column, for the distance to the nearest boundary.
ir::Program with_distance(const ir::Program& program, const Windows& windows);

/// Adds the run with the comparisons turned. Run 0 comes from with_distance() of the same program. The new run has the
/// program's columns and then a Flag, which says whether they were recorded.
int add_turned_run(Composition& path, const ir::Program& program, const Windows& windows);

/// A path adds weight * (its value - the turned run's) * (the derivative of its distance).
struct BoundaryWeights {
  ir::Value estimate;
  ir::Value correction;  ///< This part of the estimate takes away the bias of the window's width.
};
BoundaryWeights weights_at(ir::Value distance);

}  // namespace mcsim::estimators
