// Sobol indices, as a result.
#pragma once

#include <string>
#include <vector>

#include "engine/result/result.hpp"

namespace mcsim {

/// Of one output at one time. An index that does not exist is a NaN.
struct ColumnIndices {
  double mean = kMissing, sd = kMissing;
  std::vector<Estimate> first_order, total;  ///< for each factor
};

struct OutputIndices {
  std::string name;
  std::vector<double> times;  ///< empty if it is no series
  std::vector<ColumnIndices> columns;
};

struct SobolIndices {
  Result run;  ///< with no outputs. Each of its paths runs the model twice, and once more for each factor
  std::vector<std::string> factors;
  std::vector<OutputIndices> outputs;
};

std::string to_json(const SobolIndices& importance);
/// One row for each output, time, factor and kind of index.
std::string to_csv(const SobolIndices& importance);
std::string to_table(const SobolIndices& importance);

}  // namespace mcsim
