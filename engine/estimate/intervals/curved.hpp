// The interval of a function of several means, where it is not nearly linear over their errors.
#pragma once

#include <array>
#include <vector>

#include "models/estimators/experiment.hpp"

namespace mcsim {

struct JointMeans {
  std::vector<double> means, errors;
  std::vector<std::vector<double>> correlations;
};

/// Gives the least and the greatest value of the function over the means that lie within `reach` standard errors, in
/// any direction. For a ratio that is Fieller's interval (1954). If a pole lies among them, both ends are NaNs. An end
/// that would hardly move keeps its value from `linear`.
std::array<double, 2> curved_interval(const DerivedPlan& derived, const JointMeans& joint, double reach,
                                      const std::array<double, 2>& linear);

}  // namespace mcsim
