// What a report shows beside the estimates. It goes under `execution`, so no digest depends on it.
#pragma once

#include "engine/estimate/run_plan.hpp"
#include "engine/estimate/run_totals.hpp"
#include "engine/run/run_options.hpp"

namespace mcsim {

Provenance provenance_of(const Model& model, const RunOptions& options);

/// Adds the means so far of the first outputs. Of a series, it takes the last time.
void add_convergence_point(const RunPlan& plan, const RunTotals& totals, std::vector<Convergence>& convergence);

/// Moves the means by as much as the result's differ from those of the totals, which it has corrected.
void move_to_result(std::vector<Convergence>& convergence, const RunPlan& plan, const RunTotals& totals,
                    const Result& result);

/// The first few paths of the first series: as many as take a small part of `run_seconds`.
std::vector<ReplayedSeries> replay_series(const RunPlan& plan, const Optimised& code, std::uint64_t seed,
                                          std::uint64_t paths, double run_seconds);

}  // namespace mcsim
