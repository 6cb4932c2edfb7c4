// From the parts of a result file to their types. Each function throws std::exception for a part that is not whole.
#pragma once

#include "engine/result/json_tree.hpp"
#include "engine/result/sobol_indices.hpp"

namespace mcsim::report {

void require_that(bool holds, const char* fault);
std::uint64_t count_of(const StudyJson& json);

/// All but the outputs, derived values and tallies.
Result heading_of(const StudyJson& json);
Result result_of(const StudyJson& json);
/// Of a sweep's entry, which has few keys if it failed.
Result point_of(const StudyJson& json);
SobolIndices importance_of(const StudyJson& json);

}  // namespace mcsim::report
