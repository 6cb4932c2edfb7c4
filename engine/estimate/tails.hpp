// Quantiles, tail means and histograms, with errors that are right for the way that the paths were sampled.
#pragma once

#include "engine/estimate/means.hpp"
#include "engine/result/result.hpp"

namespace mcsim {

/// An interval that rests on fewer samples beyond the quantile draws a warning.
inline constexpr std::uint64_t kFewTailSamples = 10;
/// A tail mean needs more, since its interval is a normal one on very skewed values.
inline constexpr std::uint64_t kFewTailMeanSamples = 50;

/// Fills in what this column of the output asks for.
void estimate_tails(const RunPlan& plan, const RunTotals& totals, const OutputLayout& output, int column,
                    bool keeps_failures_out, Details& details);

/// An estimate, and what each group of paths adds to its error. Two estimates from the same paths so tell how they move
/// together.
struct GroupedEstimate {
  double value = 0;
  std::vector<double> shares;  ///< They add up to 0. There are none if the groups cannot tell the error.
  double grain = 0;  ///< A quantile has about this error from one path more or less, and from its place within a bin.
};

/// Gives the root of the sum of the squares.
double length_of(const std::vector<double>& shares);

/// Gives the column's quantiles, then its tail means, and then its lower tail means.
std::vector<GroupedEstimate> grouped_tails(const RunPlan& plan, const RunTotals& totals, const OutputLayout& output,
                                           int column);

/// These give a quantile or a tail mean that a derived value has in it.
LevelEstimate estimate_level(const RunPlan& plan, const RunTotals& totals, const DerivedPlan::Level& level);
GroupedEstimate grouped_level(const RunPlan& plan, const RunTotals& totals, const DerivedPlan::Level& level);

/// Gives the greatest value below the edges, in each bin, and above them. A bin holds its lower edge, and the last one
/// its upper edge too.
std::vector<double> tops_of_histogram(const std::vector<double>& edges);

/// Gives the shares of the column's values below the edges, between each two of them, and above them.
std::vector<GroupedEstimate> grouped_histogram(const RunPlan& plan, const RunTotals& totals, const OutputLayout& output,
                                               int column, const std::vector<double>& edges);

}  // namespace mcsim
