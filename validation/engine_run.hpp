// What the engine made of a model, with the error bars that the checks need.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "engine/study/methods.hpp"
#include "validation/reference/bounds.hpp"
#include "validation/statistics.hpp"

namespace mcsim::validation {

/// The engine's finite differences are allowed this relative error for their step.
inline constexpr double kDifferenceError = 1e-3;

/// The errors of tallies, and of weighted tails, come from the spread of 32 batches.
inline constexpr double kBatchDegrees = 31;

/// One output at one time.
struct EngineColumn {
  const OutputLayout& layout;
  int index;  ///< among the output's times
  const Estimate& estimate;
  const Details& details;
  bool is_plain;             ///< Its mean is that of independent paths, with no error from steps or regressions.
  int side_of_optimum = 0;   ///< It is 1 if the decisions make this column large, and -1 if they make it small.
  bool has_weights = false;  ///< Its sd and extremes are then those of the values, and not of the terms of its mean.

  /// Gives the size of a bias in the mean that would be gross.
  double gross_bias() const;
  int place() const { return layout.first_column + index; }
  /// Of the mean, under the run's own rule. `values` is the estimate's summary, with its range perhaps widened.
  Margins margins(const Summary& values, double degrees, double alpha) const;
  /// Gives the margin of the mean for its step error alone.
  double step_margin(double alpha) const;
  /// Adds the step error to margins of the sd that are for sampling.
  Margins with_step_error(const Margins& of_sd, double alpha) const;
};

/// The `expect` of one element of a derived value.
struct ExpectedDerived {
  std::string entry;
  std::size_t place = 0;  ///< This is its place among the result's derived values.
  double mean = 0, tolerance = 0;
};

struct EngineRun {
  /// The run also gives all that an `expect` names, and the quantile behind each tail mean. `quantile_alpha` is the
  /// chance that any quantile's interval misses. Throws as run() does.
  explicit EngineRun(const Model& model, const RunOptions& options = {}, double quantile_alpha = 1e-6);
  /// Replays the first paths of the plain model, to fill `samples`.
  void take_samples(std::uint64_t paths);

  std::vector<EngineColumn> columns() const;
  /// Gives the factor that takes one of the run's intervals to the level of a check.
  double stretch_to(double alpha) const;
  /// Takes an interval that comes from the spread of batches to that level. An end that is a NaN is open.
  Margins margins_of(double value, const std::array<double, 2>& ci, double alpha) const;
  /// Paths that depend on each other may be worth as little as half their number, as antithetic pairs are.
  double worth_of_a_path() const { return result.sampling == Sampling::Random ? 1 : 0.5; }

  LoweredModel lowered;                  ///< plain
  std::shared_ptr<const Learnt> learnt;  ///< It holds the run's rule and conditional means, if it has any.
  Result result;
  std::vector<Sensitivity> sensitivities;    ///< These are the model's, and those that an `expect` names.
  std::vector<std::vector<double>> samples;  ///< for each column, sorted
  std::vector<reference::Bounds> bounds;     ///< for each column
  std::vector<ExpectedDerived> expected_derived;
  double solver_tolerance = 0;  ///< It is 0 unless the model takes the adaptive solver.
  bool has_weights = false;
  bool minimises = false;  ///< The decisions make their output small.
};

/// How many quantiles the EngineRun of this model has.
double count_quantiles(const Model& model);

}  // namespace mcsim::validation
