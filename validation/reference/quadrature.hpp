// The integral of an expression over time, while the state stands still.
#pragma once

#include "validation/reference/interpreter.hpp"

namespace mcsim::reference {

/// To about 1e-12 relative. If the script has jitter, it errs as the engine's fixed rule may. It changes the
/// interpreter's t.
Value integrate(const Script& script, Interpreter& in, const Node& integrand, double from, double to);

}  // namespace mcsim::reference
