// Reads the keys that stand beside `file` and say how it is written.
#pragma once

#include "models/read/data_format.hpp"
#include "models/read/values.hpp"

namespace mcsim {

/// Throws InputError, also for a key that means nothing for such a file.
DataFormat to_data_format(const Fields& fields, bool is_text);

}  // namespace mcsim
