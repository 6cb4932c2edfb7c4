// How the estimates that are functions of means change from the coarser grid of a pair to the finer.
#pragma once

#include "models/estimators/experiment.hpp"

namespace mcsim {

/// Gives the second less the first. Its value means nothing if they have levels.
DerivedPlan gap_of(const DerivedPlan& coarse, const DerivedPlan& fine);

/// Gives the gap of each output's mean at each of its times, each followed by those of its sensitivities, and last the
/// gaps of the derived values. `control_coefficients` gives those of an output of the coarser grid, at one of its
/// times.
std::vector<DerivedPlan> gaps_of_means(
    const Experiment& pair, const std::function<std::vector<double>(const OutputLayout&, int)>& control_coefficients);

}  // namespace mcsim
