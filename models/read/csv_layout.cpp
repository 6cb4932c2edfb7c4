#include "models/read/csv_layout.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/text.hpp"
#include "models/read/cell_text.hpp"

namespace mcsim {

bool starts_like_number(std::string_view text) {
  const std::size_t start = text.find_first_not_of("+-−.,$€£( ");
  return start != std::string_view::npos && is_digit(text[start]);
}

std::size_t place_named(const Named& column, std::size_t width) {
  const double place = read_number(column.name).value_or(-1);
  if (place >= 0 && place < static_cast<double>(width) && place == std::floor(place)) {
    return static_cast<std::size_t>(place);
  }
  throw InputError(column.at, fmt::format("the file has no column '{}'", excerpt(column.name)),
                   fmt::format("with no header, a column is a number from 0 to {}", width - 1));
}

CsvSample::CsvSample(const CsvSource& source, char separator) : separator(separator) {
  constexpr std::size_t kRows = 200, kLeastRows = 4, kBytes = std::size_t{1} << 20U;
  CsvCells cells(source.in, source.file, separator);
  while (cells.more() && rows.size() < kRows && (rows.size() < kLeastRows || cells.bytes_read() < kBytes)) {
    const CsvRow row = cells.next_row();
    rows.emplace_back(row.begin(), row.end());
  }
}

std::size_t CsvSample::next_numbers(std::size_t row) const {
  const auto has_numbers = [](CsvRow cells) {
    return !is_comment(cells) && std::ranges::any_of(cells, starts_like_number, &CsvCell::text);
  };
  while (row < rows.size() && !has_numbers(rows[row])) ++row;
  return row;
}

// A row is also one cell too long if a number in it is cut at its thousands, so more evidence is needed.
bool CsvSample::has_row_names(std::size_t header) const {
  const std::size_t first = next_numbers(header + 1);
  if (first == rows.size() || rows[first].size() != rows[header].size() + 1 || rows[first].back().text.empty()) {
    return false;
  }
  const CsvCell& name = rows[first][0];
  if (name.is_quoted) return separator != ',' || name.text == "1";
  const std::string next = first + 1 < rows.size() ? rows[first + 1][0].text : "";
  return separator != ',' && ((name.text == "0" && next == "1") || (name.text == "1" && next == "2"));
}

// A row of data that has only gaps and notes would have a label where the next row has one.
bool CsvSample::continues_header(std::size_t row, const DataFormat& format) const {
  const std::size_t first = next_numbers(row);
  if (first == row || first == rows.size() || rows[row].size() < 2 || rows[row].size() > rows[first].size())
    return false;
  bool has_words = false;
  for (std::size_t place = 0; place < rows[row].size(); ++place) {
    const std::string &text = rows[row][place].text, &below = rows[first][place].text;
    if (is_gap(text, format)) continue;
    const bool is_unit_or_rule = text[0] == '(' || text[0] == '[' || text.find_first_not_of("-=:") == text.npos;
    if (format.values.contains(folded_case(text)) || !(is_unit_or_rule || starts_like_number(below))) return false;
    has_words = true;
  }
  return has_words;
}

CsvLayout CsvSample::layout_under(std::size_t header, const DataFormat& format) const {
  CsvLayout layout{separator, header + 1, rows[header].size()};
  for (std::size_t row = header; row < rows.size(); ++row) {
    if (row > header && (is_blank(rows[row]) || is_comment(rows[row]))) continue;
    if (row > header && !continues_header(row, format)) break;
    layout.first_row = row + 1;
  }
  for (std::size_t place = 0; place < layout.cells; ++place) {
    if (!rows[header][place].text.empty()) layout.named_cells = place + 1;
  }
  if (has_row_names(header)) layout.named_cells = ++layout.cells;
  return layout;
}

}  // namespace mcsim
