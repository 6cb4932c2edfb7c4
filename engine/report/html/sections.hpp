// The middle of the page, for each kind of result.
#pragma once

#include <string>

#include "engine/result/findings.hpp"

namespace mcsim::report {

std::string sections_of(const Result& result);
std::string sections_of(const SweepResult& sweep);
std::string sections_of(const SobolIndices& importance);

/// Gives nothing unless the run closes a fit.
std::string fit_section(const Result& result);
/// Gives nothing unless the model has decisions.
std::string decision_section(const Result& result);

}  // namespace mcsim::report
