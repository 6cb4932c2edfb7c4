// The pieces of a page. Each function takes plain text and escapes it, unless its argument is named `html`.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "engine/report/text/table_parts.hpp"

namespace mcsim::report {

/// Of one table, and of the figures of one kind.
inline constexpr std::size_t kMostTableRows = 200, kMostFigures = 24;

std::string escaped(std::string_view text);
std::string element(std::string_view tag, std::string_view text, std::string_view style_class = {});
/// Empty if there is no text.
std::string note(std::string_view text);
/// Empty if there is no content.
std::string section(std::string_view title, const std::string& html);

/// The first row has the headings. It leaves out empty columns, and the rows after kMostTableRows.
std::string table(const std::vector<Row>& rows, std::size_t text_columns = 1);

/// Takes figures until there are kMostFigures, and counts the rest without drawing them.
class Gallery {
 public:
  template <class Draw>
  void add(const Draw& draw) {
    if (shown_ >= kMostFigures) {
      ++left_out_;
    } else if (const std::string figure = draw(); !figure.empty()) {
      html_ += figure;
      ++shown_;
    }
  }
  void append(const Gallery& other);
  std::string html() const;

 private:
  std::string html_;
  std::size_t shown_ = 0, left_out_ = 0;
};

/// With six digits.
std::string brief(double x);
/// 1.23 ± 0.04
std::string with_error(double value, double error);
/// The output's name, and the time of this column if it is a series.
std::string column_label(const std::string& name, const std::vector<double>& times, std::size_t column);
/// At most `most` of 0 to size - 1, at even distances, with both ends.
std::vector<std::size_t> thinned(std::size_t size, std::size_t most);
/// Empty if all are shown.
std::string thinning_note(std::size_t shown, std::size_t size, std::string_view what);

}  // namespace mcsim::report
