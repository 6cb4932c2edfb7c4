// What a scenario says about a data file, and what the readers of such files give.
#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

namespace mcsim {

constexpr std::size_t kMaxDataBytes = std::size_t{1} << 30U;
constexpr std::size_t kMaxDataValues = 100'000'000;

/// A member with no value is left for the file to show. The keys of the maps and sets are in folded case.
struct DataFormat {
  static constexpr int kNoHeader = 0;

  std::optional<char> separator;  ///< A space stands for any run of spaces and tabs.
  std::optional<char> decimal;
  std::optional<char> thousands;  ///< A space stands for one of any width.
  std::optional<int> header;      ///< This is its line.
  std::optional<bool> day_first;
  std::optional<double> since;  ///< This counts days, as read_date() does.
  std::map<std::u32string, double> values;

  bool skips_gaps = false;
  std::optional<double> gap_value;
  std::set<std::u32string> gap_words;
  std::set<double> gap_numbers;

  bool takes_gaps() const { return skips_gaps || gap_value; }
};

/// The values are finite and stored by rows, of which there is at least one.
struct DataRows {
  std::vector<double> values;
  std::size_t width = 0;
  bool is_matrix = false;  ///< This is for a file that is read whole. NumPy has matrices of one column.
};

}  // namespace mcsim
