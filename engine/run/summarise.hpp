#pragma once

#include <vector>

#include "engine/run/result.hpp"
#include "engine/stats/totals.hpp"

namespace mcsim {

/// The estimates of the paths 0 to totals.paths - 1, with a warning for each number that does not exist.
/// The name, the seed, the status and most of `execution` are left to the caller.
Result summarise(const LoweredModel& model, const Totals& totals, const std::vector<double>& tally_scales);

}  // namespace mcsim
