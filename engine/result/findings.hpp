// Whatever a study can find, as one type that the command line, C++ and Python all take.
#pragma once

#include <variant>

#include "engine/result/result.hpp"
#include "engine/result/sobol_indices.hpp"
#include "engine/result/sweep_result.hpp"

namespace mcsim {

using Findings = std::variant<Result, SobolIndices, SweepResult>;

}  // namespace mcsim
