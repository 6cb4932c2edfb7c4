// Turns the totals of a probe's batches into the goal's values, with errors by the jackknife.
#pragma once

#include "engine/estimate/run_plan.hpp"
#include "engine/estimate/run_totals.hpp"
#include "engine/study/fit/probe.hpp"
#include "engine/study/fit/problem.hpp"

namespace mcsim::fitting {

/// The totals have a group for each batch. Throws InputError.
Reading read_batches(const Problem& problem, const Probe& probe, const RunPlan& plan, const RunTotals& totals);

}  // namespace mcsim::fitting
