#pragma once

#include "models/estimators/experiment.hpp"

namespace mcsim::estimators {

/// Throws InputError, with the reason, for a combination that would give a wrong number or error bar, or mean nothing.
void refuse_unsound(const Model& model, const ExperimentOptions& options);

}  // namespace mcsim::estimators
