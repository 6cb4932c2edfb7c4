#pragma once

#include <cstdint>
#include <vector>

namespace mcsim::estimators {

/// Joe and Kuo's (2008) direction numbers for a dimension from 0 to 3666, each with rng::kSobolDigits digits. A point's
/// coordinate is the exclusive or of number k for each bit k that is set in the point's index.
std::vector<std::uint64_t> sobol_directions(int dimension);

}  // namespace mcsim::estimators
