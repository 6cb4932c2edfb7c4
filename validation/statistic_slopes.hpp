// The reference's sensitivities of derived values, quantiles and tail means: differences of whole moved runs.
#pragma once

#include <vector>

#include "engine/result/result.hpp"
#include "validation/differences.hpp"

namespace mcsim::validation {

/// Gives one for each of statistics_of(result), whose probabilities it takes. The `values` are those of some batches of
/// paths, but for their mean, which is that of all the paths together. Throws InputError.
std::vector<Slope> differences_of_statistics(const MovedModels& models, const LoweredModel& lowered,
                                             const Request& request, const Result& result, ReferenceJob job);

}  // namespace mcsim::validation
