// What learning leaves open in a result: how much better another rule could be, and the error of conditional means.
#pragma once

#include <array>
#include <functional>

#include "engine/result/result.hpp"

namespace mcsim {

/// It refers to one estimate of a result. A member is null if the estimate has no such thing.
struct IntervalView {
  double& value;
  std::array<double, 2>* ci = nullptr;
  double *standard_error = nullptr, *regression_error = nullptr, *step_error = nullptr;
  LevelEstimate* level = nullptr;
};

/// The order is part of the stored format, through Learnt::errors.
void for_each_interval(Result& result, const std::function<void(const IntervalView&)>& visit);

/// Widens the intervals by what the model has learnt of both, and gives the output of its decisions a `dual`.
void allow_for_learning(Result& result, const Model& model);

}  // namespace mcsim
