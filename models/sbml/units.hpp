// Finds whether a file says that its amounts are not numbers of molecules.
#pragma once

#include "models/sbml/symbols.hpp"

namespace mcsim::sbml {

/// Reports the first unit, of a species that reactions change or of their extent, that the file declares to be moles
/// or a mass. Level 2's unstated default is no declaration.
void report_declared_moles(const Model& model, const Symbols& symbols, Report& report);

}  // namespace mcsim::sbml
