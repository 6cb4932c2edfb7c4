// The sensitivities of quantiles, tail means and derived values.
#pragma once

#include "engine/estimate/intervals/allowances.hpp"
#include "engine/estimate/means.hpp"

namespace mcsim {

/// The result has those statistics already. Warns of the sensitivities that have no value or no error bar.
void add_slopes(const RunPlan& plan, const RunTotals& totals, Means& means, const Allowances& allowances,
                Result& result);

}  // namespace mcsim
