// The `derived` section: each entry as a function of the means, quantiles and tail means of some columns.
#pragma once

#include "models/estimators/compose.hpp"
#include "models/estimators/experiment.hpp"

namespace mcsim::estimators {

/// Adds the columns of the moments that the entries need. Throws InputError.
std::vector<DerivedPlan> plan_derived(const Model& model, const std::vector<OutputLayout>& outputs, Composition& path);

/// The entry of the model that an output, or an element of one, comes from.
const Output& entry_of(const Model& model, const OutputLayout& output);

}  // namespace mcsim::estimators
