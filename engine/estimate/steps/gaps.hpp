// What a pair of grids shows: how much each estimate changes when the steps are halved.
#pragma once

#include "engine/estimate/run_plan.hpp"
#include "engine/estimate/run_totals.hpp"
#include "engine/result/result.hpp"

namespace mcsim {

inline double squared(double x) { return x * x; }

/// How one estimate changes.
struct Gap {
  double change = 0;  ///< It is the estimate on the finer grid, less that on the coarser.
  double error = 0;   ///< It is the standard error of the change, or a NaN if the paths are too few to tell.
  double value = 0;   ///< It is the estimate on the finer grid.
  /// These are the estimate's standard errors on the two grids, times the root of the paths.
  double coarse_spread = 0, spread = 0;
  bool has_evidence = false;         ///< More than a handful of paths make the spread.
  double allowed = __builtin_inf();  ///< A `precision` allows the estimate this error.
  bool joins_last = false;           ///< It is a tally's bin that is judged together with the bin before it.
  bool is_sensitivity = false;
  /// The sensitivity of a quantile is too erratic on a few pairs to ask for a finer level. That of the mean may.
  bool may_ask_for_level = true;
};

struct LevelGaps {
  std::uint64_t paths = 0;
  double steps_per_path = 0;  ///< This counts the steps of both grids.
  /// First come the means, each followed by its sensitivities, the derived values, and all other sensitivities. Then
  /// come the quantiles and tail means of each column, and last the bins of the tallies.
  std::vector<Gap> gaps;
  std::vector<double> sd_changes;  ///< There is one for each column.
};

/// The plan must be that of a pair.
LevelGaps measure_gaps(const RunPlan& plan, const RunTotals& totals);

/// Gives the changes in the shares of a histogram with these edges, as grouped_histogram() lists them.
std::vector<Gap> measure_histogram_gaps(const RunPlan& plan, const RunTotals& totals, std::size_t output, int column,
                                        const std::vector<double>& edges);

/// What the levels make of one estimate.
struct StepCorrection {
  double change = 0;        ///< The continuous model's value lies this far above that on the coarsest grid.
  double noise = 0;         ///< The sampling of the gaps gives the change this standard error.
  double unsettled = 0;     ///< The finest gaps leave this much doubt about what still finer ones would add.
  bool is_measured = true;  ///< If not, some level had too few paths, and was left out.
};

/// If the error falls as the step to the power `order`, all gaps beyond the last add up to the last times this.
double weight_of_further_gaps(double order);

/// Adds up one estimate's gaps, which run from the coarsest level to the finest, and extrapolates them. A doubt counts
/// only as far as it stands `clearance` variances above its own noise.
StepCorrection add_up_gaps(std::span<const Gap> levels, double order, double clearance);

}  // namespace mcsim
