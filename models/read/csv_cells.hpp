// Cuts CSV text into cells (RFC 4180, with any separator and any line ending).
#pragma once

#include <cstddef>
#include <streambuf>
#include <string>

#include "base/text.hpp"

namespace mcsim {

struct CsvCell {
  std::string text;  ///< It has no quotes. A very long cell is cut short and ends in "...".
  int line = 0, column = 0;
  bool ends_row = false;
  bool unclosed = false;  ///< Its quote is never closed.
};

class CsvCells {
 public:
  /// Starts from the top of the text.
  CsvCells(std::streambuf& in, char separator) : in_(in), separator_(separator) {
    in_.pubseekpos(0);
    for (const char byte_order_mark : std::string_view("\uFEFF")) {
      if (in_.sbumpc() == static_cast<unsigned char>(byte_order_mark)) continue;
      in_.pubseekpos(0);
      break;
    }
  }

  /// Call this between rows. It tells whether another follows.
  bool more() const { return in_.sgetc() != kEnd; }
  std::size_t bytes_read() const { return bytes_; }

  const CsvCell& next() {
    cell_.text.clear();
    cell_.line = line_;
    cell_.column = column_;
    int c = take();
    while (c == ' ') c = take();
    cell_.unclosed = c == '"' && !read_quoted();
    if (c == '"') c = take();
    for (; c != separator_ && c != '\n' && c != kEnd; c = take()) keep(c);
    cell_.ends_row = c != separator_;
    return cell_;
  }

 private:
  static constexpr int kEnd = std::streambuf::traits_type::eof();
  static constexpr std::size_t kLongestCell = 1000;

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

  void keep(int c) {
    if (cell_.text.size() < kLongestCell) cell_.text += static_cast<char>(c);
    if (cell_.text.size() == kLongestCell) cell_.text += "...";
  }

  /// Returns false if the text ends before the closing quote.
  bool read_quoted() {
    for (int c = take(); c != kEnd; c = take()) {
      if (c == '"' && in_.sgetc() != '"') return true;
      keep(c == '"' ? take() : c);
    }
    return false;
  }

  std::streambuf& in_;
  char separator_;
  int line_ = 1, column_ = 1;
  std::size_t bytes_ = 0;
  CsvCell cell_;
};

}  // namespace mcsim
