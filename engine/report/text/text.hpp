// A result as a table for a terminal.
#pragma once

#include <string>

#include "engine/result/findings.hpp"

namespace mcsim {

/// Its digits match the error bars. It leaves out the warnings.
std::string to_table(FindingsView findings);

}  // namespace mcsim
