// What the targets for data files share.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <sstream>
#include <string>
#include <vector>

#include "models/read/data_format.hpp"
#include "models/syntax/model.hpp"

namespace mcsim {

/// Aborts unless the reader gives whole rows of finite numbers, or an InputError.
template <class Read>
void try_reader(Read read, const std::string& bytes, const std::vector<Named>& columns, const DataFormat& format) {
  std::istringstream in(bytes);
  try {
    const DataRows rows = read(in, "fuzz", columns, format, 0);
    const bool finite = std::ranges::all_of(rows.values, [](double x) { return std::isfinite(x); });
    const bool has_columns = columns.empty() ? rows.width > 0 : rows.width == columns.size();
    if (rows.values.empty() || !has_columns || rows.values.size() % rows.width != 0 || !finite) std::abort();
  } catch (const InputError&) {
    return;
  }
}

}  // namespace mcsim
