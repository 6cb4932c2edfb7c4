// Sobol indices: the share of each output's variance that each source of randomness accounts for.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "engine/result/sobol_indices.hpp"
#include "engine/run/run.hpp"

namespace mcsim {

/// Throws InputError, PathError and BackendError.
SobolIndices estimate_sobol_indices(Model model, const RunOptions& options);
/// The program that it runs, once its pilot has found each column's centre and unit.
ir::Program importance_program(Model model, const std::vector<double>& centres, const std::vector<double>& units);

}  // namespace mcsim
