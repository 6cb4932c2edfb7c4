// Decides whether a model can be counted in molecules, and makes it ready for that.
#pragma once

#include "models/sbml/report.hpp"
#include "models/sbml/scenario.hpp"

namespace mcsim::sbml {

/// Reports the first obstacle of each kind. If there is none, each net rate becomes two reactions.
void count_molecules(Scenario& scenario, Report& report);

}  // namespace mcsim::sbml
