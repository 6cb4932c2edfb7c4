// Between two firings of a reaction network the state stands still, and in a step of the ode solver it is a polynomial
// in t. Either way, what a path function follows there is an expression of t.
#pragma once

#include "models/lower/time/peaks.hpp"

namespace mcsim {

// In both of these, `interval` is the clock of PathParts::over_interval.

/// Emits the integral of the gauge over the interval.
Tensor integral_between_firings(const Gauge& integrand, const Watcher& watcher, const Clock& interval);

/// Emits the search for the gauge's peaks in the interval, in the order of time.
void find_peaks_between_firings(const Gauge& gauge, const Watcher& watcher, const Clock& interval,
                                const PeakHandler& handler);

}  // namespace mcsim
