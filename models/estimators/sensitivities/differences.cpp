#include "models/estimators/sensitivities/differences.hpp"

#include <fmt/core.h>

#include <cmath>
#include <map>
#include <utility>

namespace mcsim::estimators {

// The shares follow the golden ratio, so that no two moves cancel.
double joint_shift(const MovedModels& models, int direction) {
  return (1 + std::fmod(direction * 0.6180339887498949, 1)) * kNeighbourShift * models.directions()[direction].size();
}

std::optional<Neighbourhood> find_joint_neighbourhood(const MovedModels& models, const std::vector<int>& directions) {
  Neighbourhood found;
  for (const int side : {-1, 1}) {
    MovedModels::Shifts shifts;
    for (const int direction : directions) shifts[direction] = side * joint_shift(models, direction);
    std::optional<LoweredModel> moved = models.try_at(shifts);
    if (!moved || !models.has_same_counts(*moved)) return {};
    found.models.push_back(std::move(*moved));
  }
  return found;
}

Neighbourhood find_neighbourhood(const MovedModels& models, int direction) {
  const Direction& d = models.directions()[direction];
  Neighbourhood found;
  for (const int side : {-1, 1}) {
    std::optional<LoweredModel> moved = models.try_at({{direction, side * kNeighbourShift * d.size()}});
    if (!moved) continue;
    if (!models.has_same_counts(*moved)) {
      throw InputError(
          d.at, fmt::format("'{}' changes the number of steps or of values, so there is no derivative by it", d.name),
          "an event or a save time on a grid point adds a step when it moves, so put it between two; to move the end "
          "of time, give time its steps in place of dt, and write other times as fractions of the end");
    }
    found.side += side;
    found.models.push_back(std::move(*moved));
  }
  if (!found.models.empty()) return found;
  throw InputError(
      d.at,
      fmt::format("the model takes no value of '{}' just above or below {}, so there is no derivative by it", d.name,
                  d.value),
      "a length, a count or a share of a fixed total cannot move by itself; compare runs with --set");
}

std::vector<StencilPoint> stencil(int order, int side, double step) {
  std::vector<StencilPoint> points;  // in units of the step
  if (side == 0 && order == 1) points = {{-1, -0.5}, {1, 0.5}};
  if (side == 0 && order == 2) points = {{0, -2}, {-1, 1}, {1, 1}};
  if (side != 0 && order == 1) points = {{0, -1.5}, {1, 2}, {2, -0.5}};
  if (side != 0 && order == 2) points = {{0, 2}, {1, -5}, {2, 4}, {3, -1}};
  const double h = side < 0 ? -step : step;
  for (StencilPoint& point : points) point = {point.shift * h, point.weight / (order == 1 ? h : h * h)};
  return points;
}

std::vector<std::pair<MovedModels::Shifts, double>> points_of(
    const std::vector<int>& directions,
    const std::function<std::vector<StencilPoint>(int direction, int order)>& stencil_of) {
  std::map<int, int> orders;
  for (const int direction : directions) ++orders[direction];
  std::vector<std::pair<MovedModels::Shifts, double>> points{{{}, 1}};
  for (const auto& [direction, order] : orders) {
    for (const auto& [shifts, weight] : std::exchange(points, {})) {
      for (const StencilPoint& point : stencil_of(direction, order)) {
        points.emplace_back(shifts, weight * point.weight);
        if (point.shift != 0) points.back().first[direction] = point.shift;
      }
    }
  }
  return points;
}

}  // namespace mcsim::estimators
