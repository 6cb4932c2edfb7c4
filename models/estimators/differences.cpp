#include "models/estimators/differences.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "models/estimators/pilot.hpp"

namespace mcsim::estimators {
namespace {

// As fractions of the parameter's size.
constexpr double kLongestStep = 0x1p-7;
constexpr double kShortestStep = 0x1p-40;
constexpr double kNeighbourShift = 0x1p-19;

constexpr double kStepsToEdge = 16;
constexpr double kMostMeanShift = 0.05;  // over both sides, in mean absolute deviations
constexpr int kStepPilotPaths = 4096;

double size_of(const Direction& direction) { return direction.value == 0 ? 1 : std::abs(direction.value); }

std::vector<double> sides_of(int side) { return side == 0 ? std::vector{-1.0, 1.0} : std::vector{1.0 * side}; }

double average(const std::vector<double>& values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

/// 0 for a column that varies by no more than rounding.
double mean_deviation(std::vector<double> values) {
  if (values.empty()) return 0;
  const double first = values.front();
  for (double& x : values) x -= first;
  const double mean = average(values);
  for (double& x : values) x = std::abs(x - mean);
  return average(values) > kShortestStep * std::abs(first) ? average(values) : 0;
}

/// How far a column's mean surely moves: two standard errors less than it seems to. So paths that merely fall out of
/// step with their twins, as after a rejection, do not shorten the step.
double sure_shift(const Pilot& centre, const Pilot& moved, int column) {
  std::vector<double> changes;
  for (std::size_t i = 0; i < std::min(centre.size(), moved.size()); ++i) {
    if (centre[i].empty() || moved[i].empty()) continue;
    if (const double change = moved[i][column] - centre[i][column]; !std::isnan(change)) changes.push_back(change);
  }
  if (changes.size() < 2) return 0;
  const double mean = average(changes);
  for (double& x : changes) x = (x - mean) * (x - mean);
  return std::max(0.0, std::abs(mean) - 2 * std::sqrt(average(changes) / static_cast<double>(changes.size() - 1)));
}

/// 1 where a path counts a column and 0 elsewhere, since the share that a `given` counts may move too.
Pilot counted_flags(Pilot pilot) {
  for (std::vector<double>& path : pilot) {
    for (double& x : path) x = std::isnan(x) ? 0 : 1;
  }
  return pilot;
}

/// How many times too far the move is, for the column that it moves most.
double excess(const Pilot& centre, const std::vector<Pilot>& sides, const std::vector<int>& columns) {
  double most = 0;
  for (const int column : columns) {
    const double spread = mean_deviation(counted_values(centre, column));
    double shift = 0;
    for (const Pilot& moved : sides) shift += sure_shift(centre, moved, column) * 2 / static_cast<double>(sides.size());
    if (spread > 0) most = std::max(most, shift / (kMostMeanShift * spread));
  }
  return most;
}

double step_inside_domain(const MovedModels& models, int direction, int side) {
  const double size = size_of(models.directions()[direction]);
  double step = kLongestStep * size;
  const auto has_room = [&](double sign) {
    const std::optional<LoweredModel> far = models.try_at(direction, sign * kStepsToEdge * step);
    return far && models.has_same_counts(*far);
  };
  while (kStepsToEdge * step > kNeighbourShift * size && !std::ranges::all_of(sides_of(side), has_room)) step /= 4;
  return step;
}

}  // namespace

Neighbourhood find_neighbourhood(const MovedModels& models, int direction) {
  const Direction& d = models.directions()[direction];
  Neighbourhood found;
  for (const int side : {-1, 1}) {
    std::optional<LoweredModel> moved = models.try_at(direction, side * kNeighbourShift * size_of(d));
    if (!moved) continue;
    if (!models.has_same_counts(*moved)) {
      throw InputError(
          d.at, fmt::format("'{}' changes the number of steps or of values, so there is no derivative by it", d.name),
          "to move the end of time, give time its steps in place of dt, and write other times as "
          "fractions of the end");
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

double choose_step(const MovedModels& models, int direction, int side, const std::vector<int>& columns) {
  const double shortest = kShortestStep * size_of(models.directions()[direction]);
  const Pilot centre = run_pilot(models.centre().program, kStepPilotPaths);
  double step = step_inside_domain(models, direction, side);
  while (step > shortest) {
    std::vector<Pilot> values;
    std::vector<Pilot> flags;
    for (const double sign : sides_of(side)) {
      values.push_back(run_pilot(models.lower_at(models.along(direction, sign * step)).program, kStepPilotPaths));
      flags.push_back(counted_flags(values.back()));
    }
    double too_far = std::max(excess(centre, values, columns), excess(counted_flags(centre), flags, columns));
    if (too_far <= 1) break;
    const bool was_near = too_far < 4;  // then the shift is about proportional to the step, and needs no second look
    for (; too_far > 1 && step > shortest; too_far /= 2) step /= 2;
    if (was_near) break;
  }
  return step;
}

}  // namespace mcsim::estimators
