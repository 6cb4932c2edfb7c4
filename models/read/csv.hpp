// Reads columns of numbers from a CSV file, as spreadsheets and people write it.
#pragma once

#include <cstddef>
#include <iosfwd>
#include <string>
#include <vector>

#include "models/syntax/model.hpp"

namespace mcsim {

constexpr std::size_t kMaxCsvBytes = std::size_t{1} << 30U;
constexpr std::size_t kMaxDataValues = 100'000'000;

/// Returns the named columns, stored by rows; there is at least one row. Only the result is held in memory.
/// `in` must be able to seek. `values_before` counts toward kMaxDataValues. Throws InputError.
std::vector<double> read_csv(std::istream& in, const std::string& path, const std::vector<Named>& columns,
                             std::size_t values_before = 0);

}  // namespace mcsim
