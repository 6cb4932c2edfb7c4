// What `mcsim fit` adds to the result of its closing run.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "base/enum_names.hpp"
#include "engine/stats/estimate.hpp"

namespace mcsim {

/// A parameter, or one element of a vector, a matrix or a table.
struct FittedParameter {
  enum class State { Free, AtLowerBound, AtUpperBound, Undetermined };
  std::string name;
  double value = 0;
  State state = State::Free;
  /// These are of the Monte Carlo error, which includes that of the steps.
  double standard_error = kMissing;
  std::array<double, 2> ci{kMissing, kMissing};
  /// These are of the error that the targets' own `sd` gives.
  double data_error = kMissing;
  std::array<double, 2> data_ci{kMissing, kMissing};
};
constexpr auto enum_names(FittedParameter::State) {
  return std::array{"free", "at_lower_bound", "at_upper_bound", "undetermined"};
}

/// One number of a target, beside the closing run's estimate of it.
struct FittedTarget {
  std::string name;
  double time = kMissing;  ///< It is missing unless the output is a series.
  double target = 0, sd = kMissing;
  Estimate estimate;
};

struct FittedConstraint {
  std::string text;
  Estimate estimate;       ///< It is the closing run's estimate of the side that the simulation gives, or of the left.
  double limit = 0;        ///< It is the other side.
  bool is_active = false;  ///< It holds the answer.
};

struct FitResult {
  enum class Ending { Converged, NotConverged, Infeasible, PathFailed, Stopped };
  Ending ending = Ending::Stopped;
  std::vector<FittedParameter> parameters;
  /// It is the value that was minimised or maximised, or the sum of the squared residuals over their `sd`.
  double objective = kMissing;
  std::uint64_t iterations = 0, paths = 0;  ///< The last iteration ran on so many paths.
  std::string gradients;                    ///< It is "pathwise" or "finite_difference".
  std::vector<FittedTarget> targets;
  std::vector<FittedConstraint> constraints;
};
constexpr auto enum_names(FitResult::Ending) {
  return std::array{"converged", "not_converged", "infeasible", "path_failed", "stopped"};
}

}  // namespace mcsim
