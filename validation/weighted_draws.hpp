// A run with weights or contributions, against the reference on its own draws.
#pragma once

#include <cstddef>

#include "validation/check.hpp"
#include "validation/engine_run.hpp"
#include "validation/pilot.hpp"
#include "validation/weighted_sample.hpp"

namespace mcsim::validation {

/// The reference must have kept every path. Under `rare` they are plain, and what they cannot see is weak.
Checks compare_weighted(const EngineRun& engine, const Model& model, const ReferenceTotals& reference,
                        const Pilot& pilot, double alpha);

/// `alpha` is that of each comparison.
void compare_contributions(const EngineRun& engine, const EngineColumn& column, const WeightedSample& sample,
                           double alpha, CheckList& checks);

/// Gives a tally's bin as the estimate of a mean. Its scores are taken to have the sign of that.
Estimate estimate_of_bin(const Result& result, const TallyResult& tally, std::size_t bin);

}  // namespace mcsim::validation
