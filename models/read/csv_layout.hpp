// Finds from the first rows of a CSV file what separates its cells, where its data start and which columns to read.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <streambuf>
#include <string>
#include <string_view>
#include <vector>

#include "models/read/csv_cells.hpp"
#include "models/read/data_format.hpp"
#include "models/syntax/model.hpp"

namespace mcsim {

struct CsvSource {
  std::streambuf& in;
  std::shared_ptr<const SourceFile> file;
  DataFormat format;

  Position position(const CsvCell& cell) const { return {file, cell.line, cell.column}; }
};

struct CsvLayout {
  char separator = ',';
  std::size_t first_row = 0;        ///< This many rows stand above the data.
  std::size_t cells = 0;            ///< A row has this many, counting the empty ones at the header's end.
  std::size_t named_cells = 0;      ///< This counts up to the last cell that has a name.
  std::vector<std::size_t> places;  ///< The columns to read are at these places.
  std::vector<std::string> names;   ///< Messages call them this.
};

/// The first rows of a file, cut at one separator.
struct CsvSample {
  CsvSample(const CsvSource& source, char separator);

  /// Returns the first row from this one on that is no comment and may hold a number, or else rows.size().
  std::size_t next_numbers(std::size_t row) const;
  /// Tells whether the data under this header start with R's or pandas's names of rows, which have no heading.
  bool has_row_names(std::size_t header) const;
  /// Tells whether the row only adds to the header, as one of units or tickers does.
  bool continues_header(std::size_t row, const DataFormat& format) const;
  /// Gives all but the columns to read.
  CsvLayout layout_under(std::size_t header, const DataFormat& format) const;

  char separator;
  std::vector<std::vector<CsvCell>> rows;
};

/// This test is generous, since a cell that is taken for a number only keeps its row from being passed over.
bool starts_like_number(std::string_view text);

/// Returns the place that a column's name stands for where there is no header. Throws InputError.
std::size_t place_named(const Named& column, std::size_t width);

// The functions below throw InputError.

// csv_header.cpp
/// Finds the header, and with it the separator, by the names of the columns.
CsvLayout layout_by_names(const CsvSource& source, const std::vector<Named>& columns);
/// Returns all the headings of the row that has the most of these parameters' names, if any has one.
std::vector<Named> find_csv_headings(const CsvSource& source, const std::vector<std::string>& names);

// csv_matrix.cpp
/// Finds the block of numbers. `columns` gives places in a file with no header, or is empty for all of the numbers.
CsvLayout layout_by_numbers(const CsvSource& source, const std::vector<Named>& columns);

}  // namespace mcsim
