// Sobol indices: the share of each output's variance that each source of randomness accounts for.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "engine/run/run.hpp"

namespace mcsim {

/// Of one output at one time. An index that does not exist is a NaN.
struct ColumnImportance {
  double mean = kMissing, sd = kMissing;
  std::vector<Estimate> first_order, total;  ///< for each factor
};

struct OutputImportance {
  std::string name;
  std::vector<double> times;  ///< empty if it is no series
  std::vector<ColumnImportance> columns;
};

struct Importance {
  Result run;  ///< with no outputs. Each of its paths runs the model twice, and once more for each factor
  std::vector<std::string> factors;
  std::vector<OutputImportance> outputs;
};

/// Throws InputError, PathError and BackendError.
Importance estimate_importance(Model model, const RunOptions& options);
/// The program that it runs, once its pilot has found each column's centre and unit.
ir::Program importance_program(Model model, const std::vector<double>& centres, const std::vector<double>& units);

std::string to_json(const Importance& importance);
/// One row for each output, time, factor and kind of index.
std::string to_csv(const Importance& importance);
std::string to_table(const Importance& importance);

}  // namespace mcsim
