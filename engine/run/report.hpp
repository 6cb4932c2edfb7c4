// A result as text. docs/results.md describes each form.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "engine/run/result.hpp"

namespace mcsim {

/// The result file.
std::string to_json(const Result& result);
/// 32 hexadecimal digits: the hash of all that the result file holds outside `execution`.
std::string digest(const Result& result);

/// One row for each output, time of a series, and bin of a tally.
std::string to_csv(const Result& result);
/// Users' text as a CSV cell that a spreadsheet will not take for a formula.
std::string csv_text(std::string_view text);
/// With the digits that give the double back; empty for a NaN.
std::string csv_number(double x);

/// For a terminal, with digits to match the error bars. It leaves out the warnings.
std::string to_table(const Result& result);

/// The bins' bounds: one more than there are bins.
std::vector<double> edges_of(const TallyLayout::Axis& axis);

}  // namespace mcsim
