// What each node of a script depends on.
#pragma once

#include <vector>

#include "validation/reference/script.hpp"

namespace mcsim::reference {

/// Fills in `reads`, `pace` and `turn` of every node, once the script has all its nodes.
void mark_reads(Script& script);

/// Gives all that decides how fast the state moves: drifts, Brownian terms, rates, laws and coefficients.
std::vector<const Node*> rates_of(const Script& script);

}  // namespace mcsim::reference
