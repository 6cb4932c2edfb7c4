#pragma once

#include "models/lower/language/context.hpp"
#include "models/lower/lower.hpp"

namespace mcsim {

/// Evaluates and checks an output's quantiles, tail means, histogram and precision.
Requests lower_requests(Lowering& lowering, const Output& output);

/// A number strictly between 0 and 1. Throws InputError.
double checked_probability(double p, const Position& at);

}  // namespace mcsim
