#pragma once

#include "models/lower/language/context.hpp"
#include "models/lower/lower.hpp"

namespace mcsim {

/// Evaluates and checks an output's quantiles, tail means, histogram and precision.
Requests lower_requests(Lowering& lowering, const Output& output);

/// Returns p, or throws InputError unless it lies strictly between 0 and 1.
double checked_probability(double p, const Position& at);

}  // namespace mcsim
