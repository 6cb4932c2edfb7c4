// The outcome of a run. A number that does not exist is a NaN here, and null in the result file.
// A new member reaches the files through a line in its type's table, in fields.cpp.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/enum_names.hpp"
#include "engine/result/fit_result.hpp"
#include "engine/stats/estimate.hpp"
#include "models/lower/lower.hpp"
#include "models/lower/rare/steering.hpp"
#include "models/syntax/model.hpp"

namespace mcsim {

/// The versions of the file's layout, and of the mapping from a seed to the numbers.
inline constexpr int kResultFormat = 2;
inline constexpr int kStream = 2;
/// Returns the version of this release, such as "0.1.0".
const char* version();

inline constexpr double kDefaultConfidence = 0.95;

struct SensitivityEstimate {
  std::string key, method;
  Estimate estimate;
};

/// The part of a tail mean that one element of a vector makes.
struct Contribution {
  double value = 0;
  std::array<double, 2> ci{};
};

/// A quantile, or a tail mean.
struct LevelEstimate {
  double p = 0, value = 0;
  std::array<double, 2> ci{};
  std::uint64_t beyond = 0;  ///< the samples in the tail that it rests on
  double step_error = kMissing;
  std::vector<SensitivityEstimate> sensitivities;
  double regression_error = kMissing;
  std::vector<Contribution> contributions;
};

struct HistogramResult {
  std::vector<double> edges;
  std::vector<double> counts;
  std::vector<double> standard_errors;  ///< of the counts
  double below = 0, above = 0;
  bool is_weighted = false;  ///< If so, each path counts by its weight, and the counts need not be whole.
};

struct StepBias {
  Estimate gap;  ///< the mean with half the step, less that with the whole
  /// How far the reported mean lies above that of an infinitely fine grid, by the scheme's weak order.
  double error = 0, standard_error = 0;
};

/// One level of a multilevel estimate: the value at level 0, and from there on its gap to the level before.
struct LevelTerm {
  double dt = 0;
  Estimate estimate;
};

/// The bound on the optimum that lies on the far side from the rule's own mean. With no bound, both are NaNs.
struct Dual {
  double mean = kMissing, standard_error = kMissing;
};

/// What a column has beside its mean.
struct Details {
  std::vector<LevelEstimate> quantiles, tail_means, lower_tail_means;
  std::vector<SensitivityEstimate> sensitivities;
  std::optional<HistogramResult> histogram;
  std::optional<double> gain;  ///< the variance of plain sampling with as many paths, over this estimate's
  std::optional<double> control_coefficient;
  std::vector<double> control_coefficients;  ///< These stand in its place if there are several controls.
  std::optional<StepBias> step_bias;
  std::vector<LevelTerm> levels;
  double remaining_bias = 0;  ///< with levels: the estimated size of what finer ones would add
  std::optional<Dual> dual;   ///< Only the output of the decisions has it.
};

struct DerivedResult {
  std::string name;
  Estimate estimate;  ///< with no sd, min or max
  std::vector<SensitivityEstimate> sensitivities;
};

struct OutputResult {
  std::string name;
  std::vector<double> times;        ///< empty if it is no series
  std::vector<Estimate> estimates;  ///< one, or one for each time
  std::vector<Details> details;     ///< likewise, or none
};

/// Its numbers are means per path.
struct TallyResult {
  TallyLayout layout;
  std::vector<double> mean, standard_error;  ///< for each bin, and last for what fell outside
  std::vector<double> step_error;            ///< It is like those, or else empty.
};

/// Returns the bins' bounds, of which there is one more than there are bins.
std::vector<double> edges_of(const TallyLayout::Axis& axis);
/// Returns where a bin lies along each axis.
std::array<std::size_t, TallyLayout::kMostAxes> place_of(const TallyLayout& layout, std::size_t bin);

enum class Status { Complete, Interrupted, TimeLimit, NotConverged };
constexpr auto enum_names(Status) { return std::array{"complete", "interrupted", "time_limit", "not_converged"}; }

/// What it takes to run a scenario again, beside the seed.
struct Provenance {
  std::string file, text, description;  ///< the text is left out if it is very long
  std::vector<std::string> settings;    ///< each --set, as name=value
  std::optional<std::uint64_t> paths;   ///< if an option gave them
  bool step_bias = false;
};

/// An output's mean over the first paths, at a few stages before the run's end.
struct Convergence {
  struct Point {
    std::uint64_t paths = 0;
    double mean = 0;
    std::array<double, 2> ci{};
  };
  std::string output;
  std::vector<Point> points;
};

struct ReplayedSeries {
  struct Path {
    std::uint64_t number = 0;
    std::vector<double> values;
  };
  std::string output;
  std::size_t stride = 1;  ///< the values are those of the times 0, stride, 2 * stride, ...
  std::vector<Path> paths;
};

/// What some fresh paths did at one decision.
struct DecisionPlot {
  /// A path that could act had these values of the features.
  struct Point {
    double time = 0;
    std::vector<double> features;
    bool acts = false;
  };
  std::string decision;
  std::uint64_t paths = 0;
  std::vector<double> times, shares;  ///< This share of the paths acted at each time.
  std::vector<std::string> features;  ///< There are none if the rule sees more than two.
  /// With one feature, each point lies where the choice turns, and `acts` says whether the paths above it do. With
  /// two, the points are paths at a few of the times.
  std::vector<Point> points;
};

/// How the run went, which may differ between machines. The digest leaves it out.
struct Execution {
  std::string backend, device;
  std::uint64_t steps = 0;
  double compile_seconds = 0, simulate_seconds = 0, total_seconds = 0;
  Provenance scenario;
  std::vector<Convergence> convergence;
  std::vector<ReplayedSeries> replayed;
  std::uint64_t private_steps = 0;  ///< These were taken beyond `steps`, to measure and remove the step error.
  int stream = kStream;
  std::string version = mcsim::version();
  std::string stored_digest;    ///< If the result was read from a file, this is the digest that the file states.
  double learning_seconds = 0;  ///< This part of the total went into the rule, its bound and the conditional means.
  std::vector<DecisionPlot> decisions;
};

/// How the paths were sent to a rare event, and what that gained.
struct RareResult {
  std::string output;
  RareMethod method = RareMethod::None;
  std::uint64_t regions = 0;
  double effective_size = 0;  ///< So many hits of plain paths would give the same sampling error.
  double gain = 0;            ///< Plain paths would take this many times the steps, with those of the learning.
  std::uint64_t learning_steps = 0;
};

struct Result {
  std::string name;
  Status status = Status::Complete;
  std::uint64_t seed = 0, paths = 0, failed_paths = 0;
  double confidence = kDefaultConfidence;
  std::vector<ParameterValue> parameters;
  std::vector<OutputResult> outputs;
  std::vector<TallyResult> tallies;
  std::vector<std::string> warnings;
  Execution execution;
  std::vector<DerivedResult> derived;
  Sampling sampling = Sampling::Random;
  int replicates = 0;
  bool is_refined = true;         ///< If not, the run took the bare scheme, and its errors leave out the step error.
  bool missed_precision = false;  ///< decides the exit status, and is not in the result file
  std::vector<InputCorrelation> correlations;
  std::optional<FitResult> fit;  ///< Only the closing run of a fit has it.
  std::optional<RareResult> rare;
};

/// Tells whether a result file holds the parameter's hash in place of its values.
bool is_long(const ParameterValue& parameter);
std::string hash_of(const ParameterValue& parameter);
/// Writes the value with every digit, as --set takes it.
std::string value_text(const ParameterValue& parameter);
/// Writes the value as a result file does, on one line.
std::string value_json(const ParameterValue& parameter);

}  // namespace mcsim
