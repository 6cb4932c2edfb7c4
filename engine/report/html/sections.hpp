// The middle of the page, for each kind of result.
#pragma once

#include <string>

#include "engine/report/html/stored_result.hpp"

namespace mcsim::report {

std::string run_sections(const Result& result);
std::string sweep_sections(const SweepResult& sweep, const std::vector<Result>& points);
std::string importance_sections(const SobolIndices& importance);

}  // namespace mcsim::report
