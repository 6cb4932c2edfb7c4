#pragma once

#include "cli/arguments.hpp"
#include "cli/result_files.hpp"

namespace mcsim::cli {

/// Writes the files, prints the result as --json and --quiet ask, and gives the exit status.
int deliver_result(const Result& result, const ResultFiles& files, const Arguments& arguments);

}  // namespace mcsim::cli
