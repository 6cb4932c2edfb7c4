// Reads columns of numbers from a CSV file, as spreadsheets, programs and people write it.
#pragma once

#include <cstddef>
#include <iosfwd>
#include <string>
#include <vector>

#include "models/read/data_format.hpp"
#include "models/syntax/model.hpp"

namespace mcsim {

/// Returns the named columns, or all the numbers if none is named. Only the result is held in memory. `in` must be able
/// to seek. `values_before` counts toward kMaxDataValues. Throws InputError.
DataRows read_csv(std::istream& in, const std::string& path, const std::vector<Named>& columns,
                  const DataFormat& format = {}, std::size_t values_before = 0);

}  // namespace mcsim
