#pragma once

#include "models/ir/program.hpp"

namespace mcsim::ir {

/// A program with the same records, tallies and failed paths, to the bit, in fewer statements. A path may fail later
/// in it, and for no stated cause: explain failures on the original.
Program optimise(const Program& program);

}  // namespace mcsim::ir
