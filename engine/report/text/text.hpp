// A result as text. docs/results.md describes each form.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "engine/result/json.hpp"

namespace mcsim {

/// One row for each output, time of a series, and bin of a tally.
std::string to_csv(const Result& result);
/// Users' text as a CSV cell that a spreadsheet will not take for a formula.
std::string csv_text(std::string_view text);
/// With the digits that give the double back; empty for a NaN.
std::string csv_number(double x);

/// For a terminal, with digits to match the error bars. It leaves out the warnings.
std::string to_table(const Result& result);

}  // namespace mcsim
