// Rewrites the tests of time in triggers, so that the events come at their exact times.
#pragma once

#include "models/sbml/report.hpp"
#include "models/sbml/scenario.hpp"

namespace mcsim::sbml {

/// Puts t alone on one side of each comparison where that can be done, and reports the triggers where it cannot.
void time_triggers(Scenario& scenario, Report& report);

}  // namespace mcsim::sbml
