// SBML's events. Ours fire in file order and assign one by one; SBML's compute all their values first.
#pragma once

#include "models/sbml/lines.hpp"
#include "models/sbml/symbols.hpp"

namespace mcsim::sbml {

struct Events {
  Lines lines;               ///< the items of `events`
  std::vector<Entry> state;  ///< what they keep between firings
};

Events convert_events(const Model& model, Symbols& symbols);

}  // namespace mcsim::sbml
