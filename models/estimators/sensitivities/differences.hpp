// The step and the weights of a finite difference.
#pragma once

#include <vector>

#include "models/estimators/sensitivities/direction.hpp"

namespace mcsim::estimators {

/// The model with one direction moved a very little, to each side that its domain allows.
struct Neighbourhood {
  std::vector<LoweredModel> models;
  int side = 0;  ///< 1 or -1 if the parameter can move only that way
};

/// Throws InputError for a parameter that sets a length or a count.
Neighbourhood find_neighbourhood(const MovedModels& models, int direction);

/// A derivative is the sum of weight * f(parameter + shift), with an error of the order of step^2.
struct StencilPoint {
  double shift = 0, weight = 0;
};
std::vector<StencilPoint> stencil(int order, int side, double step);

/// Those of these columns that jump at the parameter: their paths move no less when the step shrinks.
std::vector<int> find_jumps(const MovedModels& models, int direction, int side, const std::vector<int>& columns);
/// Those whose slope jumps there, for a parameter that can move both ways.
std::vector<int> find_kinks(const MovedModels& models, int direction, const std::vector<int>& columns);

/// The step for differences of these columns. docs/sensitivities.md gives the rule and the bias that it leaves.
double choose_step(const MovedModels& models, int direction, int side, const std::vector<int>& columns);

}  // namespace mcsim::estimators
