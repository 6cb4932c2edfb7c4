// Puts the parts of an SBML model in a scenario.
#pragma once

#include <string>

#include "models/sbml/document.hpp"
#include "models/sbml/scenario.hpp"

namespace mcsim::sbml {

/// With `molecules_per_unit`, species and the rates of reactions are in molecules. All else keeps the file's units.
Scenario read_scenario(const Model& model, const std::string& molecules_per_unit, Report& report);

}  // namespace mcsim::sbml
