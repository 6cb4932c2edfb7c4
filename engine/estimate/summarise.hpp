#pragma once

#include "engine/estimate/intervals/specimen.hpp"
#include "engine/estimate/run_plan.hpp"
#include "engine/estimate/run_totals.hpp"
#include "engine/result/result.hpp"

namespace mcsim {

/// Estimates one of the program's tallies.
TallyEstimate estimate_tally_of(const RunPlan& plan, const RunTotals& totals, std::size_t index);

/// The estimates, with a warning for each that does not exist or cannot be trusted. The totals are of whole rows.
/// The seed, the status and most of `execution` are left to the caller.
Result summarise(const Model& model, const RunPlan& plan, const RunTotals& totals, const Specimen& specimen);

}  // namespace mcsim
