// The step and the weights of a finite difference.
#pragma once

#include <functional>
#include <optional>
#include <utility>
#include <vector>

#include "models/estimators/sensitivities/direction.hpp"

namespace mcsim::estimators {

/// It holds the model moved a very little, to each side that its domain allows.
struct Neighbourhood {
  std::vector<LoweredModel> models;
  int side = 0;  ///< It is 1 or -1 if the parameter can move only that way.
};

/// Throws InputError for a parameter that sets a length or a count.
Neighbourhood find_neighbourhood(const MovedModels& models, int direction);
/// Moves all of these directions at once, each by a share of its own. Gives nothing unless both sides allow that.
std::optional<Neighbourhood> find_joint_neighbourhood(const MovedModels& models, const std::vector<int>& directions);

/// A derivative is the sum of weight * f(parameter + shift), with an error of the order of step^2.
struct StencilPoint {
  double shift = 0, weight = 0;
};
std::vector<StencilPoint> stencil(int order, int side, double step);
/// Gives the weight at each point of the difference along these directions. One that is listed twice has the order 2.
std::vector<std::pair<MovedModels::Shifts, double>> points_of(
    const std::vector<int>& directions,
    const std::function<std::vector<StencilPoint>(int direction, int order)>& stencil_of);

/// Those of these columns that jump at the parameter: their paths move no less when the step shrinks.
std::vector<int> find_jumps(const MovedModels& models, int direction, int side, const std::vector<int>& columns);
/// Those whose slope jumps there, for a parameter that can move both ways.
std::vector<int> find_kinks(const MovedModels& models, int direction, const std::vector<int>& columns);
/// Tells quickly whether any of these columns may have such a kink between the two neighbours.
bool may_have_kink(const MovedModels& models, const Neighbourhood& near, const std::vector<int>& columns);

/// Gives a step that is short enough for differences of these columns. docs/sensitivities.md has the rule.
double choose_step(const MovedModels& models, int direction, int side, const std::vector<int>& columns);
/// Lengthens that step until it suits the columns' spread, since a short one makes few paths jump.
double lengthen_step(const MovedModels& models, int direction, int side, const std::vector<int>& columns, double step);

}  // namespace mcsim::estimators
