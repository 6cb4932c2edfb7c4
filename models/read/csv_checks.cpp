#include "models/read/csv_checks.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <string>
#include <string_view>
#include <utility>

#include "base/text.hpp"
#include "models/read/cell_text.hpp"

namespace mcsim {

void DecimalMarks::note(const CsvCell& cell, bool is_read) {
  const std::size_t at = cell.text.find_first_of(".,");
  if (at == std::string::npos) return;
  Mark& written = marks_[cell.text[at] == ','];
  if (written.is_decimal_where_read && (written.doubtful || !is_read)) return;
  if (const char sure = sure_decimal_mark(cell.text)) {
    (is_read ? marks_[sure == ','].is_decimal_where_read : marks_[sure == ','].is_decimal_elsewhere) = true;
  } else if (is_read && !written.doubtful) {
    written.doubtful = cell;
  }
}

// With no evidence, a point is a decimal mark except between semicolons, and a comma is one only there.
void DecimalMarks::finish(const CsvSource& source, char separator) const {
  for (const bool comma : {false, true}) {
    const Mark &mark = marks_[comma], &other = marks_[!comma];
    if (!mark.doubtful) continue;
    const bool is_likely = mark.is_decimal_elsewhere || comma == (separator == ';');
    const bool is_decimal = mark.is_decimal_where_read || (is_likely && !other.is_decimal_elsewhere);
    if (is_decimal && !other.is_decimal_where_read && !other.doubtful) continue;
    throw InputError(source.position(*mark.doubtful),
                     fmt::format("'{}' is ambiguous: its mark may group thousands", excerpt(mark.doubtful->text)),
                     fmt::format(R"(add 'thousands: "{0}"' or 'decimal: "{0}"')", comma ? ',' : '.'));
  }
}

void RowLengths::note(CsvRow row) {
  shortest_ = std::min(shortest_, row.size());
  if (row.size() > layout_.named_cells) note_long_row(row);
  const bool is_short = row.size() < layout_.named_cells;
  if (is_short && layout_.separator == ' ') refuse_short_row(row[0].line);
  for (std::size_t place = 0; place < columns_.size(); ++place) {
    Column& column = columns_[place];
    if (place < row.size() && row[place].text.empty()) continue;
    const bool is_number = place < row.size() && starts_like_number(row[place].text);
    if (!is_short) (is_number ? column.has_number : column.has_text) = true;
    if (place < row.size() && column.word_at == 0 && is_bare_word(row[place])) column.word_at = row[0].line;
    int& line = place >= row.size() ? column.absent_at : is_number ? column.number_at : column.text_at;
    if (is_short && line == 0) line = row[0].line;
  }
}

// A note may stand under an empty heading, but digits just past the last named column are the tail of a cut number.
void RowLengths::note_long_row(CsvRow row) {
  const bool commas = layout_.separator == ',';
  for (std::size_t place = layout_.named_cells; place < row.size(); ++place) {
    const std::string& text = row[place].text;
    if (text.empty() || (place < layout_.cells && !(commas && place == layout_.named_cells && is_digit(text[0])))) {
      continue;
    }
    throw InputError(source_.position(row[place]),
                     fmt::format("this row is longer than the header: '{}' is in column {} of {}", excerpt(text),
                                 place + 1, layout_.named_cells),
                     commas ? "commas separate this file's cells: quote a cell that has a comma, or if there is one "
                              "column, add 'decimal' or 'thousands'"
                            : "quote text that has the separator in it");
  }
  if (!commas || row.size() <= std::max(layout_.cells, cut_row_size_)) return;
  for (std::size_t place = 1; place < row.size(); ++place) {
    const std::string &head = row[place - 1].text, &tail = row[place].text;
    const std::size_t digits = std::min(tail.find_first_not_of("0123456789"), tail.size());
    const bool may_be_tail = digits > 0 && (digits == tail.size() || (digits == 3 && tail[3] == '.'));
    if (!may_be_tail || !read_number(head) || head.find('.') != std::string::npos) continue;
    cut_number_ = CsvCell{(head + ",").append(tail), row[place - 1].line, row[place - 1].column};
    cut_row_size_ = row.size();
  }
}

/// Between spaces, such a word may be the rest of the label before it. Capitals alone are often flags.
bool RowLengths::is_bare_word(const CsvCell& cell) const {
  return layout_.separator == ' ' && !cell.is_quoted && cell.text.size() > 1 && !is_gap(cell.text, source_.format) &&
         !source_.format.values.contains(folded_case(cell.text)) &&
         std::ranges::any_of(cell.text, [](char c) { return c >= 'a' && c <= 'z'; }) && !starts_like_number(cell.text);
}

void RowLengths::refuse_short_row(int line) const {
  throw InputError({source_.file, line, 1}, "this row is shorter than the others, so its cells may be shifted",
                   layout_.separator == ' ' ? "write NA in a gap, and quote a heading that has a space"
                                            : "give it a separator for each empty cell");
}

void RowLengths::finish() const {
  for (const Column& column : columns_) {
    if (column.has_number && column.word_at > 0) {
      throw InputError({source_.file, column.word_at, 1},
                       "this row has a word where others have a number, so its cells may be shifted",
                       "quote a label that has a space and write NA in a gap, or put '# ' before a note");
    }
    if (column.has_number && column.absent_at > 0) refuse_short_row(column.absent_at);
    if (column.has_number && !column.has_text && column.text_at > 0) refuse_short_row(column.text_at);
    if (column.has_text && !column.has_number && column.number_at > 0) refuse_short_row(column.number_at);
  }
  if (!cut_number_ || shortest_ >= cut_row_size_) return;
  throw InputError(source_.position(*cut_number_),
                   fmt::format("this row is longer than others, so '{}' may be one number", excerpt(cut_number_->text)),
                   "quote a number that has a comma, and add 'thousands' or 'decimal'; or give all rows one length");
}

// Only the first cell that is not empty counts by its word alone. ALL is also a ticker and a currency.
SummaryRows::Label SummaryRows::label_of(CsvRow row) const {
  constexpr std::u32string_view kTotals[] = {U"total", U"totals",  U"grand total", U"subtotal", U"sum",
                                             U"all",   U"overall", U"summe",       U"gesamt",   U"insgesamt"};
  constexpr std::u32string_view kAverages[] = {U"average", U"avg", U"mean", U"median", U"mittelwert"};
  Label label = row[0].text.empty() && !is_read_[0] ? Label::Absent : Label::Plain;
  bool is_first = true;
  for (std::size_t place = 0; place < std::min(row.size(), is_read_.size()); ++place) {
    const std::string& text = row[place].text;
    if (text.empty()) continue;
    const bool leads = std::exchange(is_first, false);
    if (is_read_[place] || is_digit(text[0])) continue;
    const std::u32string word = folded_case(std::string_view(text).substr(0, text.size() - text.ends_with(':')));
    if (leads && std::ranges::count(kAverages, word) > 0) return Label::Average;
    if (leads && std::ranges::count(kTotals, word) > 0 && text != "ALL") return Label::Total;
    if (word.find(U"total") != word.npos || word.starts_with(U"sum") || word.starts_with(U"gesamt") ||
        word.starts_with(U"all ") || word.starts_with(U"average") || std::ranges::count(kTotals, word) > 0) {
      label = Label::LikeTotal;
    }
  }
  return label;
}

bool SummaryRows::holds_sum(const Suspect& row, bool is_among_sums, double divisor) const {
  constexpr double kRounding = 1e-3;  // The cells are often saved with fewer digits than were added up.
  if (row.label == Label::Absent && unlabelled_rows_ > 1) return false;
  for (std::size_t i = 0; i < sums_.size(); ++i) {
    const double others = (sums_[i] - (is_among_sums ? row.values[i] : 0)) / divisor;
    if (others != 0 && std::abs(row.values[i] - others) <= kRounding * std::abs(others)) return true;
    for (const double scale : {1.0, 10.0, 100.0}) {
      if (row.label == Label::Average && std::round(others * scale) / scale == row.values[i]) return true;
    }
  }
  return false;
}

void SummaryRows::refuse(const Suspect& row, const char* what) const {
  throw InputError({source_.file, row.cell.line, 1}, fmt::format("the row '{}' {}", excerpt(row.cell.text), what),
                   "delete it, or put '# ' before it; if it is data, give it another label");
}

void SummaryRows::note(CsvRow row, const std::vector<double>& values) {
  constexpr std::size_t kMostSuspects = 16;
  if (const Label label = label_of(row); label != Label::Plain) {
    unlabelled_rows_ += label == Label::Absent ? 1 : 0;
    if (suspects_.size() == kMostSuspects) suspects_.pop_back();
    const auto cell = std::ranges::find_if(row, [](const CsvCell& one) { return !one.text.empty(); });
    suspects_.push_back({label, cell == row.end() ? row[0] : *cell, values, rows_});
    if (rows_ >= 2 && label != Label::Average && holds_sum(suspects_.back(), false)) {
      refuse(suspects_.back(), "is the total of the rows above it");
    }
    if (rows_ >= 2 && label != Label::Absent && holds_sum(suspects_.back(), false, static_cast<double>(rows_))) {
      refuse(suspects_.back(), "is the average of the rows above it");
    }
  }
  for (std::size_t i = 0; i < sums_.size(); ++i) sums_[i] += values[i];
  ++rows_;
}

// A rate or a weighted mean is no sum of the cells, so at the ends of the data the label is enough.
void SummaryRows::finish() const {
  if (rows_ < 3) return;
  for (const Suspect& row : suspects_) {
    const bool is_first = row.rows_above == 0, is_last = row.rows_above + 1 == rows_;
    if (row.label != Label::Average && holds_sum(row, true)) refuse(row, "is the total of the other rows");
    if ((is_first || is_last) && holds_sum(row, true, static_cast<double>(rows_ - 1))) {
      refuse(row, "is the average of the other rows");
    }
    if ((row.label == Label::Total && is_first) || (row.label >= Label::Average && is_last)) {
      refuse(row, "seems to sum up the other rows");
    }
  }
}

}  // namespace mcsim
