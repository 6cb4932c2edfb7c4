// The `outputs` section: what each path records, and in which columns.
#pragma once

#include "models/lower/language/context.hpp"
#include "models/lower/lower.hpp"

namespace mcsim {

/// Gives a name such as x, x[2] or x[2][0].
std::string element_name(std::string name, Shape shape, int element);

/// Adds the records to finish, and those of series to the PathParts that run along the path. `end` is the clock of
/// finish.
std::vector<OutputLayout> lower_outputs(Lowering& lowering, const std::shared_ptr<const Clock>& end);

/// Gives each element of each input a column, by name.
std::vector<std::pair<std::string, int>> record_inputs(Lowering& lowering);

}  // namespace mcsim
