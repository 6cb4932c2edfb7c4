// The middle of the page, for each kind of result.
#pragma once

#include <string>

#include "engine/result/findings.hpp"

namespace mcsim::report {

std::string sections_of(const Result& result);
std::string sections_of(const SweepResult& sweep);
std::string sections_of(const SobolIndices& importance);

}  // namespace mcsim::report
