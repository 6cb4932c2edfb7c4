// From a Model to a program, with all that is needed to run it and to read its columns.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "models/ir/program.hpp"
#include "models/syntax/model.hpp"

namespace mcsim {

struct ParameterValue {
  std::string name;
  std::vector<int> shape;
  std::vector<double> values;
};

/// An output's `expect`, for one column.
struct Expected {
  Position at;
  std::optional<double> mean, sd;
  double tolerance = 0;
  std::vector<std::pair<double, double>> quantiles, tail_means;  ///< (probability, value)
};

/// One scalar output: a vector gives name[0], name[1], ... It has one column, or one for each of its times.
struct OutputLayout {
  std::string name;
  Position at;
  int first_column = 0;
  std::vector<double> times;       ///< in the order written; empty if it is no series
  std::vector<Expected> expected;  ///< one for each column, or none
  int columns() const { return times.empty() ? 1 : static_cast<int>(times.size()); }
};

/// A map's bins are stored by rows: the second axis runs fastest.
struct TallyLayout {
  struct Axis {
    double low = 0, high = 0;
    int bins = 0;
  };
  std::string name;
  std::vector<Axis> axes;
};

/// The numbers of the `run` section.
struct RunNumbers {
  std::uint64_t paths = 1'000'000;
  std::uint64_t seed = 0;
  double confidence = 0.95;
  double max_steps = 1e8;
  int threads = 0;  ///< 0 for all that the process may use
};

struct LoweredModel {
  ir::Program program;  ///< not optimised
  std::vector<ParameterValue> parameters;
  std::vector<OutputLayout> outputs;
  std::vector<TallyLayout> tallies;
  RunNumbers run;
  std::vector<std::string> warnings;
};

struct LowerOptions {
  bool trace = false;  ///< emit Trace statements; no number changes
};

/// Checks the model's names, shapes and values. Throws InputError.
LoweredModel lower(const Model& model, const LowerOptions& options = {});

}  // namespace mcsim
