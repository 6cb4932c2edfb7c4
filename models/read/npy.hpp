// Reads a vector or a matrix that numpy.save wrote.
#pragma once

#include <cstddef>
#include <iosfwd>
#include <string>
#include <vector>

#include "models/read/data_format.hpp"
#include "models/syntax/model.hpp"

namespace mcsim {

/// Returns the columns at the places that are named, or else all. A NaN is a gap. `in` must be able to seek.
/// `values_before` counts toward kMaxDataValues. Throws InputError.
DataRows read_npy(std::istream& in, const std::string& path, const std::vector<Named>& columns,
                  const DataFormat& format = {}, std::size_t values_before = 0);

}  // namespace mcsim
