// Writes a scenario as YAML that a person can read.
#pragma once

#include "models/sbml/report.hpp"
#include "models/sbml/scenario.hpp"

namespace mcsim::sbml {

/// Adds the lines to the report, whose notices become comments.
void write_yaml(Scenario& scenario, Report& report);

}  // namespace mcsim::sbml
