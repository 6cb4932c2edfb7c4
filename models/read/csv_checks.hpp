// Each of these watches the rows of a CSV file for a sign that its numbers would be misread, and throws InputError.
#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <vector>

#include "models/read/csv_cells.hpp"
#include "models/read/csv_layout.hpp"

namespace mcsim {

/// 1.250 and 1,250 may each have a decimal mark or a thousands separator. The other numbers in the file may tell.
class DecimalMarks {
 public:
  void note(const CsvCell& cell, bool is_read);
  void finish(const CsvSource& source, char separator) const;

 private:
  struct Mark {
    bool is_decimal_where_read = false, is_decimal_elsewhere = false;
    std::optional<CsvCell> doubtful;
  };
  std::array<Mark, 2> marks_;  ///< These are the point and the comma.
};

/// A row of another length may lack only a note at its end, or have only a separator too many. Or else its cells are
/// shifted.
class RowLengths {
 public:
  RowLengths(const CsvSource& source, const CsvLayout& layout)
      : source_(source), layout_(layout), columns_(layout.named_cells) {}
  void note(CsvRow row);
  void finish() const;

 private:
  struct Column {
    bool has_number = false, has_text = false;      ///< These are of the full rows.
    int absent_at = 0, number_at = 0, text_at = 0;  ///< These are the lines of short rows, or 0.
    int word_at = 0;                                ///< This is the line of the first bare word, or 0.
  };
  bool is_bare_word(const CsvCell& cell) const;
  void note_long_row(CsvRow row);
  [[noreturn]] void refuse_short_row(int line) const;

  const CsvSource& source_;
  const CsvLayout& layout_;
  std::vector<Column> columns_;
  std::size_t shortest_ = ~std::size_t{0};
  std::size_t cut_row_size_ = 0;
  std::optional<CsvCell> cut_number_;
};

/// A spreadsheet's total or average would pass for one more value. It has such a label in a column that is not read, or
/// no label where the other rows have one.
class SummaryRows {
 public:
  SummaryRows(const CsvSource& source, const CsvLayout& layout)
      : source_(source), sums_(layout.places.size()), is_read_(layout.cells) {
    for (const std::size_t place : layout.places) is_read_[place] = true;
  }
  void note(CsvRow row, const std::vector<double>& values);
  void finish() const;

 private:
  enum class Label { Plain, Absent, LikeTotal, Average, Total };
  struct Suspect {
    Label label;
    CsvCell cell;
    std::vector<double> values;
    std::size_t rows_above = 0;
  };
  Label label_of(CsvRow row) const;
  bool holds_sum(const Suspect& row, bool is_among_sums, double divisor = 1) const;
  [[noreturn]] void refuse(const Suspect& row, const char* what) const;

  const CsvSource& source_;
  std::vector<double> sums_;
  std::vector<bool> is_read_;
  std::size_t rows_ = 0, unlabelled_rows_ = 0;
  std::vector<Suspect> suspects_;  ///< These are the first few, and the latest.
};

}  // namespace mcsim
