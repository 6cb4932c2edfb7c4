// Writes SBML's events. Ours assign one value after another, and SBML's compute all their values first.
#pragma once

#include "models/sbml/lines.hpp"
#include "models/sbml/scenario.hpp"

namespace mcsim::sbml {

/// Gives the items of `events`.
Lines event_lines(Scenario& scenario);

}  // namespace mcsim::sbml
