// Finds a CSV file's header, and with it the separator, by the names of the columns that are wanted.
#pragma once

#include <cstddef>
#include <streambuf>
#include <vector>

#include "models/syntax/model.hpp"

namespace mcsim {

struct CsvHeader {
  char separator = ',';
  std::size_t row = 0;              ///< This many rows stand above it.
  std::size_t cells = 0;            ///< The empty cells at its end count too.
  std::size_t named_cells = 0;      ///< This counts up to the last cell that has a name.
  std::vector<std::size_t> places;  ///< The wanted columns are at these places.
};

/// Throws InputError.
CsvHeader find_csv_header(std::streambuf& in, const std::shared_ptr<const SourceFile>& file,
                          const std::vector<Named>& columns);

/// Returns all the headings of the row that has the most of these parameters' names. Throws InputError if none has any.
std::vector<Named> find_csv_headings(std::streambuf& in, const std::shared_ptr<const SourceFile>& file,
                                     const std::vector<std::string>& names);

}  // namespace mcsim
