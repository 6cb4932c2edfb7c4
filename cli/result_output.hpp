// Hands a result to the user, in the same way for every command.
#pragma once

#include <string_view>

#include "cli/arguments.hpp"
#include "cli/result_files.hpp"
#include "engine/result/findings.hpp"

namespace mcsim::cli {

/// Returns the exit status that tells how the study ended.
int exit_status(FindingsView findings);

/// Writes the files, prints the result as --json and --quiet ask, prints its warnings, and returns the exit status.
/// Of a fresh sweep it prints only the points' warnings, since the others are due before it runs.
///
/// `stored` is the text of the file that the result was read from, if any. That text is then the JSON, and how the
/// study ended does not affect the status.
int deliver(FindingsView findings, const ResultFiles& files, const Arguments& arguments, std::string_view stored = {});

}  // namespace mcsim::cli
