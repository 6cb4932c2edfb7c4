// Finds what each variable depends on, and from that the section in which it can stand.
#pragma once

#include "models/sbml/report.hpp"
#include "models/sbml/scenario.hpp"

namespace mcsim::sbml {

/// Reports circular definitions, missing values that the model needs, and draws where none can stand.
void choose_sections(Scenario& scenario, Report& report);

}  // namespace mcsim::sbml
