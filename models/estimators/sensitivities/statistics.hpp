// Sensitivities of quantiles, tail means and derived values.
#pragma once

#include "models/estimators/derived.hpp"
#include "models/estimators/sensitivities/runs.hpp"

namespace mcsim::estimators {

/// Adds a plan with a `slope` to the experiment's derived values, for each of those statistics and each request. The
/// columns have the sensitivities of their means already.
void plan_slopes_of_statistics(SensitivityRuns& runs, DerivedPlanner& derived, Experiment& experiment);

}  // namespace mcsim::estimators
