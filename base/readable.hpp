// These functions format numbers and columns for people to read. Nothing here reaches a result file.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace mcsim {

/// Writes x down to the second significant digit of `error`, or in full if `error` is 0. A NaN is written as "-".
std::string rounded_to_error(double x, double error);
/// Writes a million as "1,000,000".
std::string with_separators(std::uint64_t n);
/// Writes 12,300,000 as "12.3 M".
std::string with_prefix(double x);
/// Writes a time such as "12 ms", "3.4 s", "5 min 06 s" or "7 h 08 min".
std::string readable_duration(double seconds);

/// Quotes the word where a shell would otherwise split or expand it.
std::string shell_quoted(std::string_view word);

/// Lays out a table, with the first `text_columns` columns aligned left and the others right.
std::string aligned(const std::vector<std::vector<std::string>>& rows, std::size_t text_columns = 1);

}  // namespace mcsim
