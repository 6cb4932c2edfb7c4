// Where the bins of a histogram for display begin and end.
#pragma once

#include <vector>

#include "engine/stats/sketch.hpp"

namespace mcsim {

/// Correctly rounded for exponents from -22 to 22.
double times_power_of_ten(double x, int exponent);

/// Even bins over the shape's range. With no range they have a round width, and cover the pilot's values but for a far
/// tail; whole numbers then lie clear of the edges. The pilot is sorted, and not empty.
std::vector<double> histogram_edges(const HistogramShape& shape, std::vector<double> pilot, bool whole);

}  // namespace mcsim
