// What the text of one cell can be: a number, a date or a gap.
#pragma once

#include <optional>
#include <string_view>

#include "models/read/data_format.hpp"

namespace mcsim {

/// Reads a finite number with this decimal mark. Groups of digits must have the lengths that thousands have.
std::optional<double> read_number(std::string_view text, char decimal = '.', std::optional<char> thousands = {});

/// Tells whether the text is a number in some spelling, even one that is not read, such as (1,200) or 5%.
bool is_numberlike(std::string_view text);

/// Returns the decimal mark that a number can only have, or 0. It is 0 for 1,234 and 12.500, whose marks could as well
/// group thousands.
char sure_decimal_mark(std::string_view text);

/// Tells whether the cell is empty, or has a word for that, such as NA.
bool is_gap(std::string_view text, const DataFormat& format);

/// These are #DIV/0!, #NAME? and their kin.
inline bool is_spreadsheet_error(std::string_view text) {
  return text.starts_with('#') && (text.ends_with('!') || text.ends_with('?'));
}

/// These count days from 1970-01-01. For 01/02/2030 they differ, and for 13/02/2030 only the first has a value.
struct DateReadings {
  std::optional<double> day_first, month_first;
};

/// Reads a date with a year of four digits, and perhaps a time of day.
DateReadings read_date(std::string_view text);

}  // namespace mcsim
