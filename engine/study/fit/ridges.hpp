// Along a constraint on a small chance, the goal is a nearly level ridge between steep sides. Differences along the
// unknowns' own axes must be short for the sides, and their noise then hides the ridge's slope and curvature. So they
// are taken again along the ridge, where they can be long.
#pragma once

#include <optional>

#include "engine/study/fit/derivatives.hpp"

namespace mcsim::fitting {

/// `plain` is what the request gave, and the model is made of it. Gives `plain` again if there is no ridge, or if a
/// point along it fails. Gives nothing while some reading is still wanted.
std::optional<Derivatives> along_ridges(const Problem& problem, DerivativeRequest request, const Derivatives& plain,
                                        const LocalModel& model, Readings& readings);

}  // namespace mcsim::fitting
