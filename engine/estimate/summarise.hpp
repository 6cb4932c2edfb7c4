#pragma once

#include "engine/estimate/run_plan.hpp"
#include "engine/estimate/run_totals.hpp"
#include "engine/result/result.hpp"

namespace mcsim {

/// 1 or 2: halving the step divides the bias of a smooth output by 2^order.
int weak_order(Method method);

/// The estimates, with a warning for each that does not exist or cannot be trusted. The totals are of whole rows.
/// The seed, the status and most of `execution` are left to the caller.
Result summarise(const Model& model, const RunPlan& plan, const RunTotals& totals);

}  // namespace mcsim
