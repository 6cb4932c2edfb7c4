// The cells of a CSV file.
#pragma once

#include <string>
#include <string_view>

namespace mcsim {

/// Quotes users' text, so that a spreadsheet will not take it for a formula.
std::string csv_text(std::string_view text);
/// Writes the digits that give the double back, or nothing for a NaN.
std::string csv_number(double x);

}  // namespace mcsim
