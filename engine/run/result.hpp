// The outcome of a run: what the result file holds. A number that does not exist is a NaN here, and null there.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "engine/stats/estimate.hpp"
#include "models/lower/lower.hpp"

namespace mcsim {

/// Of the file's layout, and of the mapping from a seed to the numbers.
inline constexpr int kResultFormat = 1;
inline constexpr int kStream = 1;
/// Of this release, such as "0.1.0".
const char* version();

/// A quantile, or a tail mean.
struct LevelEstimate {
  double p = 0, value = 0;
  std::array<double, 2> ci{};
};

struct SensitivityEstimate {
  std::string key, method;
  Estimate estimate;
};

/// What a column has beside its mean.
struct Details {
  std::vector<LevelEstimate> quantiles, tail_means, lower_tail_means;
  std::vector<SensitivityEstimate> sensitivities;
};

struct OutputResult {
  std::string name;
  std::vector<double> times;        ///< empty if it is no series
  std::vector<Estimate> estimates;  ///< one, or one for each time
  std::vector<Details> details;     ///< likewise, or none
};

/// Per path.
struct TallyResult {
  TallyLayout layout;
  std::vector<double> mean, standard_error;  ///< for each bin, and last for what fell outside
};

enum class Status { Complete, Interrupted };

struct Execution {
  std::string backend, device;
  std::uint64_t steps = 0;
  double compile_seconds = 0, simulate_seconds = 0, total_seconds = 0;
};

struct Result {
  std::string name;
  Status status = Status::Complete;
  std::uint64_t seed = 0, paths = 0, failed_paths = 0;
  double confidence = 0.95;
  std::vector<ParameterValue> parameters;
  std::vector<OutputResult> outputs;
  std::vector<TallyResult> tallies;
  std::vector<std::string> warnings;
  Execution execution;
};

}  // namespace mcsim
