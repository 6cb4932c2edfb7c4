// What the blocks of the terminal's table share.
#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "engine/result/result.hpp"

namespace mcsim {

using Row = std::vector<std::string>;

/// Of one series, histogram or tally.
inline constexpr std::size_t kMostRows = 21;

/// All of 0 to size - 1 if they are few, or else some at even distances, and the last.
std::vector<std::size_t> rows_to_show(std::size_t size);
std::string note_on_omitted(std::size_t shown, std::size_t size, std::string_view what);

/// About a standard error, also where the interval is open at one end.
double rough_error(const LevelEstimate& e);
/// Empty for a complete run.
const char* status_words(Status status);

std::string interval_heading(const Result& result);
/// With digits to match the error, or the interval's own width if the error is not above 0.
std::string interval_text(const std::array<double, 2>& ci, double error);

/// The blocks for tails, sensitivities, derived values, histograms and levels.
std::string detail_tables(const Result& result);

}  // namespace mcsim
