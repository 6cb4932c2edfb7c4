// Integrals and peaks of functions of time.
#pragma once

#include <functional>
#include <optional>

#include "validation/reference/value.hpp"

namespace mcsim::reference {

/// Halves each piece until Simpson's rule on it agrees with that on its halves, to `tolerance` of the whole. The ends
/// are read a hair inside, as the integrand may be singular or may jump there.
Value adaptive_simpson(const std::function<Value(double)>& f, double from, double to, double hair, double tolerance);

/// Gives the time of the one peak of f between two times, if f rises from the first and falls to the second.
std::optional<double> time_of_peak(const std::function<double(double)>& f, double from, double to, double hair);

}  // namespace mcsim::reference
