// An event's trigger, as a condition in which time stands only as t >= c.
#pragma once

#include "models/sbml/symbols.hpp"

namespace mcsim::sbml {

/// Throws Refusal for one that uses time in any other way than by comparing it.
std::string translate_trigger(const Trigger& trigger, Symbols& symbols);

}  // namespace mcsim::sbml
