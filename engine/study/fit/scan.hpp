// A look over the whole box of the bounds, for a search that has no slope to follow.
#pragma once

#include <optional>

#include "engine/study/fit/measure.hpp"
#include "engine/study/fit/problem.hpp"

namespace mcsim::fitting {

/// Gives the best of some points that are spread over the box, or else x if none is clearly better. `here` has the
/// values at x. Gives nothing while some reading is still wanted.
std::optional<Vector> scan_box(const Problem& problem, const Vector& x, const Noisy& here, const Sample& sample,
                               Readings& readings);

}  // namespace mcsim::fitting
