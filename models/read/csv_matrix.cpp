// Finds the block of numbers in a CSV file whose columns are not asked for by name.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "base/text.hpp"
#include "models/read/cell_text.hpp"
#include "models/read/csv_layout.hpp"

namespace mcsim {
namespace {

class NumberBlock {
 public:
  explicit NumberBlock(const CsvSource& source) : source_(source), format_(source.format), sample_(best_sample()) {}

  CsvLayout layout(const std::vector<Named>& columns) const {
    const std::optional<std::size_t> header = find_header();
    CsvLayout layout = header ? sample_.layout_under(*header, format_) : CsvLayout{sample_.separator, start()};
    const std::size_t first = first_values(layout.first_row);
    if (!header) layout.cells = rows()[first].size();
    for (std::size_t place = layout.named_cells; place < layout.cells; ++place) {
      const auto fills_it = [&](CsvRow row) {
        return place < row.size() && !row[place].text.empty() && has_values(row);
      };
      if (std::ranges::any_of(rows(), fills_it)) layout.named_cells = place + 1;
    }
    for (const Named& column : columns) layout.places.push_back(place_named(column, layout.named_cells));
    for (std::size_t place = 0; columns.empty() && place < layout.named_cells; ++place) {
      if (!holds_labels(place, header, first)) layout.places.push_back(place);
    }
    if (layout.places.empty()) refuse_no_numbers();
    for (const std::size_t place : layout.places) {
      const bool has_heading = header && rows()[*header].size() == layout.cells;
      layout.names.push_back(has_heading ? rows()[*header][place].text : std::to_string(place));
    }
    return layout;
  }

 private:
  const std::vector<std::vector<CsvCell>>& rows() const { return sample_.rows; }

  bool is_value(const std::string& text) const {
    const DateReadings date = read_date(text);
    if (date.day_first || date.month_first) return format_.since || is_whole_digits(text);
    return is_numberlike(text) || format_.values.contains(folded_case(text));
  }
  static bool is_whole_digits(const std::string& text) { return std::ranges::all_of(text, is_digit); }

  /// Tells whether the cell stands where a number would, as a gap, an infinity or a spreadsheet's error does.
  bool is_stand_in(const CsvCell& cell) const {
    const std::u32string word = folded_case(cell.text.substr(cell.text.starts_with('-') ? 1 : 0));
    return is_gap(cell.text, format_) || word == U"inf" || word == U"infinity" || is_spreadsheet_error(cell.text);
  }

  bool has_values(CsvRow row) const {
    return !is_comment(row) && std::ranges::any_of(row, [&](const CsvCell& cell) { return is_value(cell.text); });
  }

  /// The separator is the first that cuts the most rows of numbers. A comma or a space may also stand inside a number.
  CsvSample best_sample() const {
    if (format_.separator) return {source_, *format_.separator};
    CsvSample best(source_, ';');
    const auto rows_cut = [&](const CsvSample& sample) {
      return std::ranges::count_if(sample.rows, [&](CsvRow row) { return row.size() > 1 && has_values(row); });
    };
    for (const char separator : {'\t', '|', ',', ' '}) {
      if (separator == format_.decimal || separator == format_.thousands) continue;
      if (CsvSample other(source_, separator); rows_cut(other) > rows_cut(best)) best = std::move(other);
    }
    return rows_cut(best) > 0 || format_.decimal == ',' || format_.thousands == ',' ? best : CsvSample(source_, ',');
  }

  [[noreturn]] void refuse_no_numbers() const {
    throw InputError({source_.file, 0, 0}, "there are no numbers in the file's first rows",
                     "it must be UTF-8 text; text needs 'values', and dates need 'since'");
  }

  std::size_t first_values(std::size_t row) const {
    while (row < rows().size() && !has_values(rows()[row])) ++row;
    if (row == rows().size()) refuse_no_numbers();
    return row;
  }

  /// Returns the first row of data if there is no header. Rows of gaps just above the first number are data too, with
  /// or without a date.
  std::size_t start() const {
    if (format_.header) return 0;
    std::size_t row = first_values(0);
    for (std::size_t above = row; above-- > 0 && rows()[above].size() == rows()[row].size();) {
      const CsvRow cells = rows()[above];
      const DateReadings date = read_date(cells[0].text);
      const CsvRow others = cells.subspan(cells.size() > 1 && (date.day_first || date.month_first) ? 1 : 0);
      if (!std::ranges::all_of(others, [&](const CsvCell& cell) { return is_stand_in(cell); })) break;
      if (!is_blank(rows()[above]) || rows()[above][0].is_quoted) row = above;
    }
    return row;
  }

  /// Tells whether the cells are numbers that rise, or with a sign of -1 fall, as years and terms do.
  static bool is_ordered(CsvRow cells, double sign) {
    double last = -HUGE_VAL;
    for (const CsvCell& cell : cells) {
      const std::optional<double> number = read_number(cell.text);
      if (!number || sign * *number <= last) return false;
      last = sign * *number;
    }
    return true;
  }

  [[noreturn]] void refuse_doubtful(CsvRow row) const {
    throw InputError(source_.position(row[0]), "this row may be a header or data",
                     fmt::format("add 'header: {}' or 'header: false'", row[0].line));
  }

  std::optional<std::size_t> find_header() const {
    if (format_.header == DataFormat::kNoHeader) return {};
    if (format_.header) {
      const auto found = std::ranges::find(rows(), *format_.header, [](CsvRow row) { return row[0].line; });
      if (found == rows().end()) refuse_no_numbers();
      return found - rows().begin();
    }
    const std::size_t first = start();
    const CsvRow row = rows()[first];
    const bool has_empty_corner = row.size() > 1 && row[0].text.empty();
    if (has_empty_corner && is_ordered(row.subspan(1), 1) && (row.size() > 2 || row[1].text == "0")) {
      // The corner may also be the first cell of an empty diagonal.
      const CsvRow next = rows()[std::min(first + 1, rows().size() - 1)];
      if (next.size() > 1 && is_value(next[0].text) && next[1].text.empty()) refuse_doubtful(row);
      return first;
    }
    // The header is the top of the rows that are as wide as the data, so that none below it is passed over unseen.
    std::optional<std::size_t> header;
    for (std::size_t above = first; above-- > 0;) {
      const CsvRow cells = rows()[above];
      if (is_blank(cells) && header) break;
      if (is_blank(cells) || is_comment(cells)) continue;
      const bool has_names = cells.size() == 1 || !is_blank(cells.subspan(1));
      if (!has_names && !header && cells.size() == row.size()) continue;  // It may be a label with gaps.
      if (!has_names || (cells.size() != row.size() && !sample_.has_row_names(above))) break;
      header = above;
      if (cells[0].text.empty()) break;
    }
    if (!header) refuse_doubtful_start(first);
    return header;
  }

  /// Numbers in order may be headings: beside a label, or if they are years or places and the numbers below are not.
  bool may_be_headings(std::size_t first) const {
    const CsvRow row = rows()[first];
    const auto labels = static_cast<std::size_t>(
        std::ranges::find_if(row, [&](const CsvCell& cell) { return is_value(cell.text); }) - row.begin());
    const CsvRow numbers = row.subspan(labels);
    if (numbers.empty() || (!is_ordered(numbers, 1) && !is_ordered(numbers, -1))) return false;
    if (labels > 0 && numbers.size() > (is_ordered(numbers, 1) ? 1 : 2) && !is_stand_in(row[0])) return true;
    const auto is_year = [](const CsvCell& cell) {
      return cell.text.size() == 4 && is_whole_digits(cell.text) && cell.text >= "1800" && cell.text < "2200";
    };
    const auto is_whole = [](const CsvCell& cell) { return is_whole_digits(cell.text); };
    const auto holds_below = [&](const auto& test) {
      return std::ranges::all_of(std::span(rows()).subspan(first), [&](CsvRow other) {
        return other.size() != row.size() || std::ranges::all_of(other.subspan(labels), test);
      });
    };
    if (std::ranges::all_of(numbers, is_year)) return !holds_below(is_year);
    const bool counts_places = std::ranges::all_of(numbers, is_whole) && row[0].text == "0" &&
                               row.back().text == std::to_string(row.size() - 1);
    return counts_places && (row.size() > 2 || !holds_below(is_whole));
  }

  void refuse_doubtful_start(std::size_t first) const {
    const CsvRow row = rows()[first];
    if (may_be_headings(first)) refuse_doubtful(row);
    const bool may_be_one_number =
        row.size() == 2 && is_whole_digits(row[1].text) && row[0].text.find('.') == std::string::npos;
    const bool has_one_heading =
        first > 0 && rows()[first - 1].size() == 1 && !is_blank(rows()[first - 1]) && !is_comment(rows()[first - 1]);
    if (may_be_one_number && has_one_heading && !format_.separator && is_value(row[0].text) &&
        (sample_.separator == ',' || sample_.separator == ' ')) {
      throw InputError(source_.position(row[0]), "this row may be one number or two",
                       "add 'separator', 'decimal' or 'thousands'");
    }
  }

  /// A column that has numbers beside its text is data with a fault, unless it is the first and has no heading. Only
  /// the first may have labels such as 10Y.
  bool holds_labels(std::size_t place, std::optional<std::size_t> header, std::size_t first) const {
    if (rows()[first].size() == 1) return false;
    if (place == 0 && header && (rows()[*header][0].text.empty() || sample_.has_row_names(*header))) return true;
    bool has_words = false;
    for (const CsvRow row : std::span(rows()).subspan(first)) {
      if (place >= row.size() || is_comment(row) || is_stand_in(row[place])) continue;
      if (is_value(row[place].text) || (place > 0 && starts_like_number(row[place].text))) return false;
      has_words = true;
    }
    return has_words;
  }

  const CsvSource& source_;
  const DataFormat& format_;
  const CsvSample sample_;
};

}  // namespace

CsvLayout layout_by_numbers(const CsvSource& source, const std::vector<Named>& columns) {
  return NumberBlock(source).layout(columns);
}

}  // namespace mcsim
