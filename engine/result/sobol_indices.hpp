// The result of `mcsim importance`.
#pragma once

#include <string>
#include <vector>

#include "engine/result/result.hpp"

namespace mcsim {

/// The indices of one output at one time. An index that does not exist is a NaN.
struct ColumnIndices {
  double mean = kMissing, sd = kMissing;
  std::vector<Estimate> first_order, total;  ///< Each factor has one.
};

struct OutputIndices {
  std::string name;
  std::vector<double> times;  ///< It is empty unless the output is a series.
  std::vector<ColumnIndices> columns;
};

struct SobolIndices {
  Result run;  ///< It has no outputs. Each of its paths runs the model twice, and once more for each factor.
  std::vector<std::string> factors;
  std::vector<OutputIndices> outputs;
};

}  // namespace mcsim
