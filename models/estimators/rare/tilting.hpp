// Importance sampling. A path's draws are the coordinates of one point, which comes from a mixture of normal laws.
#pragma once

#include <vector>

#include "models/lower/lower.hpp"
#include "models/lower/rare/steering.hpp"

namespace mcsim::estimators {

/// A sampler that rejects has no rank to tilt, so this draws each such law by its quantile. The two below need that.
ir::Program with_draws_by_quantile(const ir::Program& program);

/// Gives the path under the steering's mixture, with its likelihood ratio in the weight's column.
ir::Program tilted(const LoweredModel& lowered, const Steering& steering);

/// Gives the path at points that the host chooses. They lie in the array stand_in_for_starts(), one after another.
/// It records the path's progress, and then its value in `column`.
ir::Program at_given_points(const LoweredModel& lowered, const std::vector<DrawBlock>& blocks, int column);

int count_coordinates(const std::vector<DrawBlock>& blocks);

}  // namespace mcsim::estimators
