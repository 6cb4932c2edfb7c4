#pragma once

#include <functional>
#include <string_view>

#include "models/ir/program.hpp"

namespace mcsim::ir {

/// Is called with the name of a pass and the program that it left.
using PassObserver = std::function<void(std::string_view pass, const Program&)>;

/// A program with the same records, tallies and failed paths, to the bit, in fewer statements. A path may fail later
/// in it, and for no stated cause: explain failures on the original.
Program optimise(const Program& program, const PassObserver& after_pass = {});

}  // namespace mcsim::ir
