// The passes that optimise() runs.
#pragma once

#include "models/ir/program.hpp"

namespace mcsim::ir {

/// Emits the program again, with variables' known values forwarded and repeated operations merged. The builder then
/// folds and hoists what that uncovers. What no statement names is left out.
Program simplify(const Program& program);

/// Removes what no record, tally or failure depends on.
void remove_dead_code(Program& program);

/// A variable that stays a NaN once it is one need not be checked at every step, only after the last.
void defer_nan_checks(Program& program);

}  // namespace mcsim::ir
