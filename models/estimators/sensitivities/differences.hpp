// The points and the weights of a finite difference.
#pragma once

#include <functional>
#include <optional>
#include <utility>
#include <vector>

#include "models/estimators/sensitivities/direction.hpp"

namespace mcsim::estimators {

/// A neighbour lies this share of the parameter's size away.
inline constexpr double kNeighbourShift = 0x1p-19;

/// It holds the model moved a very little, to each side that its domain allows.
struct Neighbourhood {
  std::vector<LoweredModel> models;
  int side = 0;  ///< It is 1 or -1 if the parameter can move only that way.
};

/// Throws InputError for a parameter that sets a length or a count.
Neighbourhood find_neighbourhood(const MovedModels& models, int direction);
/// Gives a little move that differs from that of any other direction.
double joint_shift(const MovedModels& models, int direction);
/// Moves all of these directions at once, each by that. Gives nothing unless both sides allow that.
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

}  // namespace mcsim::estimators
