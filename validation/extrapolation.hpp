// From a column's values on the rungs of a ladder to its mean in the continuous model.
#pragma once

#include <cstddef>
#include <optional>

#include "validation/ladder.hpp"
#include "validation/statistics.hpp"

namespace mcsim::validation {

/// Each summary is of one number for each path.
struct Extrapolation {
  Summary finest;              ///< These are the values on the shortest steps.
  Summary limit;               ///< These are extrapolated to steps of no length.
  Summary doubt;               ///< This is the limit, less a cruder extrapolation.
  std::optional<Summary> gap;  ///< This is the limit, less the value in the bare form.
  bool is_gap_sparse = false;  ///< The gap is 0 on all but a few paths.
};

/// There is none if some rung of the continuous model counted too few paths.
std::optional<Extrapolation> extrapolate(const Climb& climb, std::size_t column, bool has_root_errors);

}  // namespace mcsim::validation
