#include "models/read/csv.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <istream>
#include <optional>

#include "models/read/csv_cells.hpp"
#include "models/read/csv_header.hpp"

namespace mcsim {
namespace {

/// Tells whether the mark could as well group thousands, as in 1,234 or 12.500.
bool may_group_thousands(std::string_view number, std::size_t mark) {
  const std::size_t first = number.find_first_of("0123456789");
  return first < mark && mark - first <= 3 && number[first] != '0' && number.size() - mark == 4 &&
         number.find_first_of("eE") == std::string_view::npos;
}

bool labels_a_total(std::string_view text) {
  const std::u32string label = folded_case(text);
  return label.find(U"total") != std::u32string::npos || label.starts_with(U"sum") || label.starts_with(U"gesamt");
}

/// This is for a cell that is not a number.
std::string_view advice_for_cell(std::string_view text, char separator) {
  if (valid_utf8(text) != text) return "the file is not UTF-8 text: save it as 'CSV UTF-8'";
  if (std::ranges::none_of(text, is_digit)) {
    return "write a finite number in the digits 0 to 9, or delete the row if it holds units, a note or no data";
  }
  if ((text.starts_with('(') && text.ends_with(')')) || text.ends_with('-')) {
    return "write a negative number with the minus first, as in -45.75";
  }
  if (separator == ',' && text.find(',') != std::string_view::npos) {
    return "where commas separate the cells, a number has a decimal point and no thousands separator: write 1234.5";
  }
  return "write plain numbers such as 1234.5, with no %, currency, unit, date or thousands separator";
}

/// Lets the result be allocated once: growing by doubling would need up to three times its size.
std::size_t count_lines(std::streambuf& in) {
  std::array<char, 1U << 14U> chunk{};
  std::size_t lines = 0;
  for (std::streamsize size = 0; (size = in.sgetn(chunk.data(), chunk.size())) > 0;) {
    lines += std::count(chunk.data(), chunk.data() + size, '\n');
  }
  return lines;
}

class CsvReader {
 public:
  CsvReader(std::streambuf& in, const std::string& path, const std::vector<Named>& columns)
      : file_(std::make_shared<const SourceFile>(SourceFile{path, ""})),
        columns_(columns),
        header_(find_csv_header(in, file_, columns)),
        cells_(in, header_.separator),
        slots_(header_.cells) {
    for (std::size_t i = 0; i < columns.size(); ++i) slots_[header_.places[i]].push_back(i);
  }

  std::vector<double> read(std::size_t lines, std::size_t values_before) {
    for (std::size_t row = 0; row <= header_.row;) row += cells_.next().ends_row ? 1 : 0;
    std::vector<double> values;
    values.reserve(std::min(lines * columns_.size(), kMaxDataValues));
    std::vector<double> row(columns_.size());
    std::vector<double> sums(columns_.size());
    while (cells_.more()) {
      if (!read_row(row)) continue;
      const std::size_t total = values_before + values.size() + row.size();
      if (total > kMaxDataValues) {
        throw InputError(last_cell_, fmt::format("parameters and tables have {} values by here; the limit is {}", total,
                                                 kMaxDataValues));
      }
      if (values.size() >= 2 * row.size()) refuse_total_row(row, sums);
      others_have_labels_ = others_have_labels_ && !starts_empty_;
      for (std::size_t i = 0; i < row.size(); ++i) sums[i] += row[i];
      values.insert(values.end(), row.begin(), row.end());
    }
    if (values.empty()) throw InputError({file_, 0, 0}, "there are no rows below the header");
    refuse_likely_thousands();
    return values;
  }

 private:
  Position position(const CsvCell& cell) const { return {file_, cell.line, cell.column}; }

  /// Where tabs or bars separate, a comma usually groups thousands, and where semicolons do, a point does. It is a
  /// decimal mark only if some number shows that.
  void refuse_likely_thousands() const {
    const DecimalMark& mark = marks_[header_.separator != ';'];
    if (header_.separator == ',' || !mark.doubtful || mark.is_surely_decimal) return;
    throw InputError(
        position(*mark.doubtful),
        fmt::format("'{}' is ambiguous: its mark may group thousands", excerpt(trimmed(mark.doubtful->text))),
        "save the numbers with no thousands separator, or with other than three decimals");
  }

  /// A spreadsheet's total would pass for one more value. It has a label in a column that is not read, or none where
  /// the other rows have one.
  void refuse_total_row(const std::vector<double>& row, const std::vector<double>& sums) const {
    constexpr double kRounding = 1e-3;  // The cells are often saved with fewer digits than were added up.
    for (std::size_t i = 0; i < row.size(); ++i) {
      if (sums[i] == 0 || std::abs(row[i] - sums[i]) > kRounding * std::abs(sums[i])) continue;
      if (!has_total_label_ && !(starts_empty_ && others_have_labels_)) return;
      throw InputError({file_, last_cell_.line, 1},
                       fmt::format("the row '{}' is the total of the rows above it", excerpt(label_)), "delete it");
    }
  }

  /// Returns false for a blank row.
  bool read_row(std::vector<double>& row) {
    bool blank = true;
    std::size_t place = 0;
    std::optional<std::pair<Position, std::size_t>> gap;
    for (bool ended = false; !ended; ++place) {
      const CsvCell& cell = cells_.next();
      if (cell.unclosed) throw InputError(position(cell), "this quote is never closed");
      ended = cell.ends_row;
      last_cell_.line = cell.line;
      last_cell_.column = cell.column;
      const std::string_view text = trimmed(cell.text);
      if (place == 0) starts_empty_ = text.empty();
      if (blank) label_ = text;
      const bool is_read = place < slots_.size() && !slots_[place].empty();
      has_total_label_ =
          (place > 0 && has_total_label_) || (!is_read && !text.empty() && !is_digit(text[0]) && labels_a_total(text));
      blank = blank && text.empty();
      if (place >= header_.named_cells) {
        if (!text.empty()) check_extra_cell(cell, text, place);
        continue;
      }
      for (const std::size_t slot : slots_[place]) {
        if (!text.empty()) row[slot] = number(cell, text, slot);
        if (text.empty() && !gap) gap.emplace(position(cell), slot);
      }
    }
    if (blank) return false;
    for (std::size_t slot = 0; slot < row.size() && !gap; ++slot) {
      if (header_.places[slot] >= place) gap.emplace(last_cell_, slot);
    }
    if (!gap) return true;
    throw InputError(gap->first,
                     fmt::format("the row that starts '{}' has no value in column '{}'", excerpt(label_),
                                 excerpt(columns_[gap->second].name)),
                     "fill the cell in, or delete the row");
  }

  /// A note may stand under an empty heading, but digits just past the last named column are the tail of a cut number.
  void check_extra_cell(const CsvCell& cell, std::string_view text, std::size_t place) const {
    const bool commas = header_.separator == ',';
    if (place < header_.cells && !(commas && place == header_.named_cells && is_digit(text[0]))) return;
    throw InputError(position(cell),
                     fmt::format("this row is longer than the header: '{}' is in column {} of {}", excerpt(text),
                                 place + 1, header_.named_cells),
                     commas
                         ? "commas separate this file's cells: write numbers as 1234.5, and quote text that has a comma"
                         : "quote text that has the separator in it");
  }

  double number(const CsvCell& cell, std::string_view text, std::size_t slot) {
    digits_ = text;
    if (digits_.starts_with("−")) digits_.replace(0, std::string_view("−").size(), "-");
    if (digits_.starts_with('+') && !digits_.starts_with("+-")) digits_.erase(0, 1);
    const std::size_t mark = digits_.find_first_of(header_.separator == ',' ? "." : ".,");
    const bool comma = mark != std::string::npos && digits_[mark] == ',';
    if (comma) digits_[mark] = '.';
    double value = 0;
    const auto [end, error] = std::from_chars(digits_.data(), digits_.data() + digits_.size(), value);
    if (error != std::errc() || end != digits_.data() + digits_.size() || !std::isfinite(value)) {
      throw InputError(position(cell),
                       fmt::format("'{}' in column '{}' is not a number", excerpt(text), excerpt(columns_[slot].name)),
                       advice_for_cell(text, header_.separator));
    }
    if (mark != std::string::npos) note_decimal_mark(cell, comma, may_group_thousands(digits_, mark));
    return value;
  }

  /// Where both marks occur, one that could group thousands probably does.
  void note_decimal_mark(const CsvCell& cell, bool comma, bool may_group) {
    marks_[comma].seen = true;
    marks_[comma].is_surely_decimal |= !may_group;
    if (may_group && !marks_[comma].doubtful) marks_[comma].doubtful = cell;
    for (const bool which : {false, true}) {
      const std::optional<CsvCell>& doubtful = marks_[which].doubtful;
      if (!doubtful || !marks_[!which].seen) continue;
      throw InputError(position(*doubtful),
                       fmt::format("'{}' is ambiguous, since the file has numbers with both '.' and ','",
                                   excerpt(trimmed(doubtful->text))),
                       "use one decimal mark, and no thousands separator");
    }
  }

  struct DecimalMark {
    bool seen = false;
    bool is_surely_decimal = false;
    std::optional<CsvCell> doubtful;
  };

  std::shared_ptr<const SourceFile> file_;
  const std::vector<Named>& columns_;
  CsvHeader header_;
  CsvCells cells_;
  std::vector<std::vector<std::size_t>> slots_;  ///< Each cell of a row goes to these places in a row of the result.
  std::array<DecimalMark, 2> marks_;             ///< These are the point and the comma.
  Position last_cell_{file_};
  std::string label_;                                    ///< This is the row's first cell that is not empty.
  bool has_total_label_ = false, starts_empty_ = false;  ///< These describe the current row.
  bool others_have_labels_ = true;
  std::string digits_;
};

}  // namespace

std::vector<double> read_csv(std::istream& in, const std::string& path, const std::vector<Named>& columns,
                             std::size_t values_before) {
  const std::size_t lines = count_lines(*in.rdbuf());
  return CsvReader(*in.rdbuf(), path, columns).read(lines, values_before);
}

}  // namespace mcsim
