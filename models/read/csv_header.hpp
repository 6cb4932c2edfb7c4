// Finds a CSV file's header, and with it the separator, by the names of the columns that are wanted.
#pragma once

#include <cstddef>
#include <streambuf>
#include <vector>

#include "models/syntax/model.hpp"

namespace mcsim {

struct CsvHeader {
  char separator = ',';
  std::size_t row = 0;              ///< how many rows stand above it
  std::size_t cells = 0;            ///< the empty ones at its end too
  std::size_t named_cells = 0;      ///< up to the last that has a name
  std::vector<std::size_t> places;  ///< of the wanted columns
};

/// Throws InputError.
CsvHeader find_csv_header(std::streambuf& in, const std::shared_ptr<const SourceFile>& file,
                          const std::vector<Named>& columns);

/// All the headings of the row that has the most of these parameters' names. Throws InputError if none has any.
std::vector<Named> find_csv_headings(std::streambuf& in, const std::shared_ptr<const SourceFile>& file,
                                     const std::vector<std::string>& names);

}  // namespace mcsim
