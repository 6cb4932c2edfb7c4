// The engine's results, rebuilt from a result file. Each function throws nlohmann's exceptions for a damaged one.
#pragma once

#include "engine/study/json.hpp"
#include "engine/study/sweep_result.hpp"

namespace mcsim {

/// A NaN for a key that is absent or null.
double stored_number(const StudyJson& object, const char* key);
Estimate stored_estimate(const StudyJson& object);

/// Of a run, or of a point of a sweep. What the file does not hold, such as the min and max of a series, is missing.
Result stored_run(const StudyJson& file);
SweepResult stored_sweep(const StudyJson& file);

}  // namespace mcsim
