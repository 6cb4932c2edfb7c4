// What each node of a script depends on.
#pragma once

#include "validation/reference/script.hpp"

namespace mcsim::reference {

/// Fills in `reads`, `pace` and `turn` of every node, once the script has all its nodes.
void mark_reads(Script& script);

}  // namespace mcsim::reference
