#include "models/read/csv.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <istream>
#include <memory>
#include <optional>
#include <string_view>
#include <utility>

#include "base/text.hpp"
#include "models/read/cell_text.hpp"
#include "models/read/csv_cells.hpp"
#include "models/read/csv_checks.hpp"
#include "models/read/csv_layout.hpp"

namespace mcsim {
namespace {

constexpr std::string_view kGapAdvice = "add 'missing: skip' to leave such rows out, or 'missing: 0' to fill them in";

/// This is for a cell that is not a number.
std::string_view advice_for_cell(std::string_view text, const DataFormat& format) {
  const DateReadings date = read_date(text);
  if (valid_utf8(text) != text) return "the file is not UTF-8 text: save it as 'CSV UTF-8'";
  if (is_gap(text, format)) return kGapAdvice;
  if (is_spreadsheet_error(text)) return "mend the spreadsheet's formula, or name this error under 'missing_codes'";
  if (date.day_first || date.month_first)
    return "to read dates as years, add the day to count from: 'since: 2026-01-02'";
  if (std::ranges::none_of(text, is_digit)) {
    return "give text a number with 'values', or name it under 'missing_codes'; delete the row if it holds units or a "
           "note; if it is the header, give its line as 'header'";
  }
  if ((text.starts_with('(') && text.ends_with(')')) || text.ends_with('-')) {
    return "write a negative number with the minus first, as in -45.75";
  }
  if (is_numberlike(text) && text.find_first_of("%$") == text.npos && is_digit(text[text.starts_with('-')]) &&
      is_digit(text.back())) {
    if (text.find(' ') != text.npos)
      return "add 'separator: space' if these are two cells, or 'thousands: space' if it is one number";
    return R"(unless it has a decimal point alone, name its marks, as in 'decimal: ",", thousands: "."')";
  }
  return "write plain numbers such as 1234.5, with no %, currency or unit; if the row is a header, give its line as "
         "'header'";
}

/// Lets the result be allocated once: growing by doubling would need up to three times its size.
std::size_t count_lines(std::streambuf& in) {
  std::array<char, 1U << 14U> chunk{};
  std::size_t lines = 1;
  for (std::streamsize size = 0; (size = in.sgetn(chunk.data(), chunk.size())) > 0;) {
    lines += std::count(chunk.data(), chunk.data() + size, '\n');
  }
  return lines;
}

class CsvReader {
 public:
  CsvReader(const CsvSource& source, const CsvLayout& layout)
      : source_(source),
        format_(source.format),
        layout_(layout),
        is_read_(layout.cells),
        holds_dates_(layout.places.size()),
        row_(layout.places.size()) {
    for (const std::size_t place : layout.places) is_read_[place] = true;
  }

  std::vector<double> read(std::size_t lines, std::size_t values_before) {
    CsvCells cells(source_.in, source_.file, layout_.separator);
    for (std::size_t row = 0; row < layout_.first_row; ++row) cells.next_row();
    constexpr std::size_t kMostReservedWidth = 64;  // Blank lines under a wide header must not take much memory.
    values_.reserve(std::min(lines * std::min(row_.size(), kMostReservedWidth), kMaxDataValues));
    room_ = kMaxDataValues - values_before;
    // In a file of one column a blank line is a gap, unless only blank lines follow.
    CsvCell first_blank;
    std::size_t blanks = 0;
    while (cells.more()) {
      const CsvRow row = cells.next_row();
      if (row.back().unclosed) throw InputError(source_.position(row.back()), "this quote is never closed");
      if (is_blank(row) && (layout_.named_cells > 1 || !row[0].is_quoted)) {
        if (layout_.named_cells == 1 && blanks++ == 0) first_blank = row[0];
      } else if (!is_commented_out(row)) {
        for (; blanks > 0; --blanks) read_row({&first_blank, 1});
        read_row(row);
      }
    }
    if (values_.empty()) throw InputError({source_.file, 0, 0}, "there are no rows with values below the header");
    lengths_.finish();
    summaries_.finish();
    marks_.finish(source_, layout_.separator);
    if (format_.since && std::ranges::count(holds_dates_, true) == 0) {
      throw InputError({source_.file, 0, 0}, "'since' is given, and no column that is read holds dates",
                       "write dates as 2030-12-31");
    }
    return std::move(values_);
  }

  /// Returns whether the day comes first, if some date was open to both readings. Throws InputError if none showed it.
  std::optional<bool> order_of_doubtful_dates() const {
    if (!doubtful_date_ || day_first_) return doubtful_date_ ? day_first_ : std::nullopt;
    throw InputError(source_.position(*doubtful_date_),
                     fmt::format("the date '{}' is ambiguous", excerpt(doubtful_date_->text)),
                     "add 'day_first: true' or 'day_first: false'");
  }

 private:
  /// #12 may be a label, if every row has such a one.
  bool is_commented_out(CsvRow row) {
    if (is_comment(row)) return true;
    const CsvCell& first = row[0];
    const bool is_marked = !first.is_quoted && first.text.starts_with('#') && !is_gap(first.text, format_);
    if (is_spreadsheet_error(first.text)) return false;
    if (is_marked && row.size() < layout_.named_cells) return true;
    if (is_marked && !marked_row_) marked_row_ = first;
    has_unmarked_row_ = has_unmarked_row_ || !is_marked;
    if (!marked_row_ || !has_unmarked_row_) return false;
    throw InputError(source_.position(*marked_row_), "this row may be data or a comment",
                     "put a space after the # to leave the row out, or quote the cell to keep it");
  }

  void read_row(CsvRow row) {
    bool is_whole = true;
    for (std::size_t slot = 0; slot < row_.size(); ++slot) {
      const std::size_t place = layout_.places[slot];
      const std::optional<double> value = place < row.size() ? value_of(row[place], slot) : std::nullopt;
      if (!value && !format_.takes_gaps()) refuse_gap(row, slot);
      row_[slot] = value ? *value : format_.gap_value.value_or(0);
      is_whole = is_whole && (value || format_.gap_value);
    }
    if (is_whole || row.size() >= layout_.named_cells) lengths_.note(row);
    for (std::size_t place = 0; !format_.decimal && place < std::min(row.size(), is_read_.size()); ++place) {
      if (!is_read_[place]) marks_.note(row[place], false);
    }
    if (!is_whole) return;
    if (values_.size() + row_.size() > room_) {
      throw InputError(source_.position(row.back()),
                       fmt::format("parameters and tables have {} values by here; the limit is {}",
                                   kMaxDataValues - room_ + values_.size() + row_.size(), kMaxDataValues));
    }
    summaries_.note(row, row_);
    values_.insert(values_.end(), row_.begin(), row_.end());
  }

  [[noreturn]] void refuse_gap(CsvRow row, std::size_t slot) const {
    const auto label = std::ranges::find_if(row, [](const CsvCell& cell) { return !cell.text.empty(); });
    throw InputError(
        source_.position(row[std::min(layout_.places[slot], row.size() - 1)]),
        fmt::format("{} has no value in column '{}'",
                    label == row.end() ? "this row" : fmt::format("the row that starts '{}'", excerpt(label->text)),
                    excerpt(layout_.names[slot])),
        kGapAdvice);
  }

  /// Gives nothing for a gap.
  std::optional<double> value_of(const CsvCell& cell, std::size_t slot) {
    const std::string& text = cell.text;
    if (!format_.values.empty() || !format_.gap_words.empty()) {
      const std::u32string word = folded_case(text);
      if (const auto found = format_.values.find(word); found != format_.values.end()) return found->second;
      if (format_.gap_words.contains(word)) return {};
    }
    if (text.empty()) return {};
    if (format_.since && !is_gap(text, format_)) {
      if (const std::optional<double> years = years_of(cell, slot)) return years;
    }
    const bool has_decimal_comma = layout_.separator != ',' && text.find(',') != std::string::npos;
    const char decimal = format_.decimal.value_or(has_decimal_comma ? ',' : '.');
    const std::optional<double> number = read_number(text, decimal, format_.thousands);
    if (number ? format_.gap_numbers.contains(*number) : format_.takes_gaps() && is_gap(text, format_)) return {};
    if (number && !format_.decimal) marks_.note(cell, true);
    if (number) return number;
    throw InputError(source_.position(cell),
                     fmt::format("'{}' in column '{}' is not a number", excerpt(text), excerpt(layout_.names[slot])),
                     advice_for_cell(text, format_));
  }

  /// A column holds dates if its first cell does. Only in the first column does 20301231 count as one.
  std::optional<double> years_of(const CsvCell& cell, std::size_t slot) {
    const auto [day_first, month_first] = read_date(cell.text);
    if (!holds_dates_[slot]) {
      const bool is_number = read_number(cell.text).has_value();
      holds_dates_[slot] = row_.size() == 1 || ((day_first || month_first) && (slot == 0 || !is_number));
    }
    if (!*holds_dates_[slot]) return {};
    if (!day_first_ && day_first.has_value() != month_first.has_value()) day_first_ = day_first.has_value();
    if (!day_first_ && day_first != month_first && !doubtful_date_) doubtful_date_ = cell;
    constexpr double kDaysInYear = 365;
    if (const std::optional<double> days = day_first_.value_or(true) ? day_first : month_first) {
      return (*days - format_.since.value_or(0)) / kDaysInYear;
    }
    throw InputError(source_.position(cell),
                     fmt::format("'{}' in column '{}' is not a date", excerpt(cell.text), excerpt(layout_.names[slot])),
                     day_first || month_first
                         ? "its day and month are in another order than 'day_first' or the dates above show"
                         : "write it as 2030-12-31, 31-Dec-2030 or 31/12/2030, with all four digits of the year");
  }

  const CsvSource& source_;
  const DataFormat& format_;
  const CsvLayout& layout_;
  std::vector<bool> is_read_;                     ///< There is one for each cell of a row.
  std::vector<std::optional<bool>> holds_dates_;  ///< There is one for each column of the result.
  std::vector<double> row_, values_;
  std::size_t room_ = 0;
  DecimalMarks marks_;
  RowLengths lengths_{source_, layout_};
  SummaryRows summaries_{source_, layout_};
  std::optional<bool> day_first_ = format_.day_first;
  std::optional<CsvCell> doubtful_date_, marked_row_;
  bool has_unmarked_row_ = false;
};

}  // namespace

DataRows read_csv(std::istream& in, const std::string& path, const std::vector<Named>& columns,
                  const DataFormat& format, std::size_t values_before) {
  CsvSource source{*in.rdbuf(), std::make_shared<const SourceFile>(SourceFile{path, ""}), format};
  const std::size_t lines = count_lines(source.in);
  const bool has_names = !columns.empty() && format.header != DataFormat::kNoHeader;
  const CsvLayout layout = has_names ? layout_by_names(source, columns) : layout_by_numbers(source, columns);
  CsvReader reader(source, layout);
  DataRows rows{reader.read(lines, values_before), layout.places.size(), layout.places.size() > 1};
  // The dates were read day first until one showed the order.
  source.format.day_first = reader.order_of_doubtful_dates();
  if (source.format.day_first == false) rows.values = CsvReader(source, layout).read(lines, values_before);
  return rows;
}

}  // namespace mcsim
