// Cuts CSV text into rows of cells (RFC 4180, with any separator and any line ending).
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <streambuf>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/diagnostic.hpp"
#include "base/text.hpp"

namespace mcsim {

struct CsvCell {
  std::string text;  ///< It has no quotes and no padding. A very long cell is cut short and ends in "...".
  int line = 0, column = 0;
  bool is_quoted = false;
  bool unclosed = false;  ///< Its quote is never closed.
};

/// A row has at least one cell.
using CsvRow = std::span<const CsvCell>;

inline bool is_blank(CsvRow row) {
  for (const CsvCell& cell : row) {
    if (!cell.text.empty()) return false;
  }
  return true;
}

/// A label such as #12, or a cell such as #N/A, starts no comment.
inline bool is_comment(CsvRow row) {
  const std::string& text = row[0].text;
  return !row[0].is_quoted &&
         (text == "#" || text.starts_with("# ") || text.starts_with("#\t") || text.starts_with("##"));
}

class CsvCells {
 public:
  /// Starts from the top of the text. A space as the separator stands for any run of spaces and tabs.
  CsvCells(std::streambuf& in, std::shared_ptr<const SourceFile> file, char separator)
      : in_(in), file_(std::move(file)), separator_(separator) {
    in_.pubseekpos(0);
    for (const char byte_order_mark : std::string_view("\uFEFF")) {
      if (in_.sbumpc() == static_cast<unsigned char>(byte_order_mark)) continue;
      in_.pubseekpos(0);
      break;
    }
  }

  bool more() const { return in_.sgetc() != kEnd; }
  std::size_t bytes_read() const { return bytes_; }

  /// The row lasts until the next call. Throws InputError.
  CsvRow next_row() {
    std::size_t count = 0;
    do {
      if (count == kMostCells)
        throw InputError({file_, line_, 1}, "this row has over 1000000 cells, which is the limit");
      if (count == row_.size()) row_.emplace_back();
    } while (read_cell(row_[count++]));
    return {row_.data(), count};
  }

 private:
  static constexpr int kEnd = std::streambuf::traits_type::eof();
  static constexpr std::size_t kLongestCell = 1000, kMostCells = 1'000'000;

  bool separates(int c) const { return c == separator_ || (separator_ == ' ' && c == '\t'); }

  /// Returns whether another cell follows in the row.
  bool read_cell(CsvCell& cell) {
    cell.text.clear();
    while (separator_ == ' ' && separates(in_.sgetc())) take();
    cell.line = line_;
    cell.column = column_;
    int c = take();
    while (c == ' ') c = take();
    cell.is_quoted = c == '"';
    cell.unclosed = cell.is_quoted && !read_quoted(cell.text);
    if (cell.is_quoted) c = take();
    for (; !separates(c) && c != '\n' && c != kEnd; c = take()) keep(c, cell.text);
    if (const std::string_view text = trimmed(cell.text); text.size() < cell.text.size()) cell.text = std::string(text);
    if (separator_ != ' ' || !separates(c)) return separates(c);
    while (separates(in_.sgetc())) take();
    if (in_.sgetc() != '\n' && in_.sgetc() != '\r') return more();
    take();
    return false;
  }

  /// Returns the next byte, with every kind of line break as '\n'.
  int take() {
    int c = in_.sbumpc();
    ++bytes_;
    if (c == '\r') {
      if (in_.sgetc() == '\n') in_.sbumpc();
      c = '\n';
    }
    line_ += c == '\n' ? 1 : 0;
    column_ = c == '\n' ? 1 : column_ + (is_continuation_byte(static_cast<char>(c)) ? 0 : 1);
    return c;
  }

  static void keep(int c, std::string& text) {
    if (text.size() < kLongestCell) text += static_cast<char>(c);
    if (text.size() == kLongestCell) text += "...";
  }

  /// Returns false if the text ends before the closing quote.
  bool read_quoted(std::string& text) {
    for (int c = take(); c != kEnd; c = take()) {
      if (c == '"' && in_.sgetc() != '"') return true;
      keep(c == '"' ? take() : c, text);
    }
    return false;
  }

  std::streambuf& in_;
  std::shared_ptr<const SourceFile> file_;
  char separator_;
  int line_ = 1, column_ = 1;
  std::size_t bytes_ = 0;
  std::vector<CsvCell> row_;
};

}  // namespace mcsim
