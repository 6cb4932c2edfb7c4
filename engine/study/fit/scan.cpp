#include "engine/study/fit/scan.hpp"

#include <algorithm>
#include <cstddef>
#include <utility>

#include "rng/math.hpp"

namespace mcsim::fitting {
namespace {

constexpr int kScanPoints = 32;

/// Gives the two extreme corners, the centre, and then a sequence that adds the roots of distinct numbers modulo 1.
Vector scan_point(const std::vector<Unknown>& unknowns, const Vector& x, int number) {
  Vector point;
  for (std::size_t j = 0; j < x.size(); ++j) {
    const double turns = 0.5 + (number - 2) * rng::sqrt(static_cast<double>(4 * j + 2));
    const double share = number < 2 ? number : turns - rng::floor(turns), span = unknowns[j].span_at(x[j]);
    const double low = std::max(unknowns[j].low, x[j] - span), high = std::min(unknowns[j].high, x[j] + span);
    point.push_back(std::clamp(low > 0 ? low * rng::pow(high / low, share) : low + share * (high - low), low, high));
  }
  return point;
}

/// Gives the constraints' violations, each as a share of its size at the point where the search is.
double violation_of(const Goal& goal, const Vector& values, const Vector& here) {
  double sum = 0;
  for (const Goal::Constraint& constraint : goal.constraints) {
    const double size = std::max(rng::abs(here[constraint.lesser]), rng::abs(here[constraint.greater]));
    sum += constraint.violation(constraint.excess(values)) / (size > 0 ? size : 1);
  }
  return sum;
}

}  // namespace

std::optional<Vector> scan_box(const Problem& problem, const Vector& x, const Noisy& here, const Sample& sample,
                               Readings& readings) {
  const Goal& goal = problem.goal();
  const double cost = goal.cost(here.value), noise = here.error_of(goal.weights(here.value, {}));
  std::pair least(0.99 * violation_of(goal, here.value, here.value), cost - 3 * noise - 1e-6 * rng::abs(cost));
  Vector best = x;
  for (int number = 0; number < kScanPoints; ++number) {
    const Vector point = scan_point(problem.unknowns(), x, number);
    const std::optional<Measured> measured = measure(problem, readings, {.x = point, .anchor = point}, sample);
    if (!measured || !measured->failure.empty()) continue;
    const Vector& values = measured->levels[0].value;
    if (const std::pair rank(violation_of(goal, values, here.value), goal.cost(values)); rank < least) {
      least = rank;
      best = point;
    }
  }
  if (!readings.wanted.empty()) return {};
  return best;
}

}  // namespace mcsim::fitting
