// Quantiles and tail means: the reference's own, and how far either side's can be trusted.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "engine/result/result.hpp"
#include "validation/statistics.hpp"

namespace mcsim::validation {

/// Of a sorted sample. A quantile's interval lies between order statistics, chosen by the exact binomial law, and so
/// holds for any distribution.
Details sample_levels(std::span<const double> sorted, const Requests& requests, double confidence);

/// Gives the probabilities of these quantiles and tail means.
Requests requests_of(const Details& details);

/// Null if there is none for that probability.
const LevelEstimate* find_level(const std::vector<LevelEstimate>& levels, double p);

/// Its interval. An end that is missing is infinitely far.
Margins quantile_margins(const LevelEstimate& quantile);

/// A bias in a quantile or a tail mean that would be gross.
double gross_level_bias(double level, const Summary& values);

/// A tail mean is the mean of q + pos(X - q) / (1 - p), or of its mirror image; this is the summary of that. There is
/// none if too few values lie in the tail. `details` must have the quantile at the same p.
std::optional<Summary> tail_summary(const LevelEstimate& tail, bool is_upper, const Details& details,
                                    const Summary& values, double confidence);

}  // namespace mcsim::validation
