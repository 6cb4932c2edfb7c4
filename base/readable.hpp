// Numbers and columns for people to read. Nothing here reaches a result file.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace mcsim {

/// Down to the second significant digit of `error`, and in full if that is 0. A NaN is "-".
std::string rounded_to_error(double x, double error);
/// 1,000,000
std::string with_separators(std::uint64_t n);
/// 12.3 M
std::string with_prefix(double x);
/// 12 ms, 3.4 s, 5 min 06 s, 7 h 08 min
std::string readable_duration(double seconds);

/// The word as a shell must be given it.
std::string shell_quoted(std::string_view word);

/// Lines with the first `text_columns` columns aligned left, and the others right.
std::string aligned(const std::vector<std::vector<std::string>>& rows, std::size_t text_columns = 1);

}  // namespace mcsim
