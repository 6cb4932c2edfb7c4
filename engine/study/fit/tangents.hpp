// The engine's pathwise derivatives, for a fit. The `sensitivities` section would survey the model with pilots at each
// point, and might choose another program there. This takes tangents where they are valid, and else gives up.
#pragma once

#include <optional>

#include "engine/study/fit/problem.hpp"
#include "models/estimators/experiment.hpp"

namespace mcsim::fitting {

/// If the program would have had n columns, its column (k + 1) * n + c is the derivative of column c by unknown k, or
/// a NaN if that is not finite. Gives nothing unless each path's values are continuous in the unknowns at x.
/// Throws InputError.
std::optional<Experiment> design_with_tangents(const Problem& problem, const Vector& x, ExperimentOptions options);

}  // namespace mcsim::fitting
