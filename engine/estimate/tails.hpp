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
                    Details& details);

}  // namespace mcsim
