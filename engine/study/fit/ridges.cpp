#include "engine/study/fit/ridges.hpp"

#include <algorithm>
#include <cstddef>
#include <utility>
#include <vector>

#include "engine/study/fit/answer.hpp"
#include "rng/math.hpp"

namespace mcsim::fitting {
namespace {

/// Adds what is left of the direction once the axes so far are taken out, unless that is next to nothing.
bool extend(Matrix& axes, Vector direction) {
  const double whole = dot(direction, direction);
  for (const Vector& axis : axes) add_scaled(direction, -dot(axis, direction), axis);
  const double rest = dot(direction, direction);
  if (!(rest > 1e-8 * whole)) return false;
  add_scaled(axes.emplace_back(), 1 / rng::sqrt(rest), direction);
  return true;
}

/// Turns derivatives along orthonormal axes into those by the unknowns.
Derivatives by_unknowns(const Derivatives& along, const Matrix& axes) {
  const std::size_t n = axes.size();
  Derivatives result{std::vector<Measured>(n), zero_matrix(n, along.slope_doubts[0].size())};
  for (std::size_t i = 0; i < n; ++i) {
    std::vector<Noisy> by_axis(n);  // These are the second derivatives by unknown i and each axis.
    for (std::size_t k = 0; k < n; ++k) {
      add_scaled(result.slopes[i], axes[k][i], along.slopes[k]);
      for (std::size_t v = 0; double& doubt : result.slope_doubts[i])
        doubt = rng::hypot(doubt, axes[k][i] * along.slope_doubts[k][v++]);
      for (std::size_t l = 0; l < n; ++l)
        add_scaled(by_axis[l], axes[k][i], along.curvatures[std::max(k, l)][std::min(k, l)]);
    }
    std::vector<Noisy>& row = result.curvatures.emplace_back(i + 1);
    for (std::size_t j = 0; j <= i; ++j) {
      for (std::size_t l = 0; l < n; ++l) add_scaled(row[j], axes[l][j], by_axis[l]);
    }
  }
  return result;
}

/// Takes the derivatives of the marked values from `plain`.
void restore(Derivatives& result, const Derivatives& plain, const std::vector<bool>& marks) {
  const auto copy = [&](Vector& to, const Vector& from) {
    for (std::size_t i = 0; i < marks.size(); ++i) to[i] = marks[i] ? from[i] : to[i];
  };
  const auto copy_all = [&](std::vector<Noisy>& to, const std::vector<Noisy>& from) {
    for (std::size_t k = 0; k < to.size(); ++k) {
      copy(to[k].value, from[k].value);
      for (std::size_t b = 0; b < kFitBatches; ++b) copy(to[k].errors[b], from[k].errors[b]);
    }
  };
  for (std::size_t j = 0; j < plain.slopes.size(); ++j) {
    copy_all(result.slopes[j].levels, plain.slopes[j].levels);
    copy_all(result.curvatures[j], plain.curvatures[j]);
    copy(result.slope_doubts[j], plain.slope_doubts[j]);
  }
}

}  // namespace

std::optional<Derivatives> along_ridges(const Problem& problem, DerivativeRequest request, const Derivatives& plain,
                                        const LocalModel& model, Readings& readings) {
  constexpr double kRidgeWidth = 0.125;
  const Goal& goal = problem.goal();
  TrustStep step = find_step(goal, model, 1);
  if (!step.is_feasible || largest_size(step.multipliers) == 0) return plain;
  // The loosest constraint may cross the ridge at a slant that the noise hides.
  const TrustStep firm = StationaryPoint(goal, model, step).without_loose_holds(disturbances_of(model));
  if (largest_size(firm.multipliers) > 0) step = firm;
  const StationaryPoint point(goal, model, step);
  const Matrix ridges = point.vague_directions();
  if (ridges.empty()) return plain;
  const std::size_t n = request.x.size();
  const double narrow = std::ranges::min(std::exchange(request.widths, {}));
  const auto add = [&](const Vector& direction, double width) {
    if (request.axes.size() < n && extend(request.axes, direction)) request.widths.push_back(width);
  };
  for (const Vector& normal : point.normals()) add(normal, narrow);
  for (const Vector& ridge : ridges) add(ridge, kRidgeWidth);
  for (std::size_t j = 0; j < n; ++j) add(axis_of(j, n), narrow);
  for (const double weight : goal.weights(model.values.value, step.multipliers))
    request.is_ignored.push_back(weight == 0);

  for (int attempt = 0;; ++attempt) {
    const std::optional<Derivatives> along = find_derivatives(problem, request, readings);
    if (!along) return {};
    if (!along->failure.empty()) return plain;
    if (!along->is_biased || attempt == 2) {
      Derivatives result = by_unknowns(*along, request.axes);
      restore(result, plain, request.is_ignored);
      result.better_widths = plain.better_widths;
      result.points = plain.points + along->points;
      return result;
    }
    for (std::size_t k = 0; k < n; ++k) request.widths[k] = std::min(request.widths[k], along->better_widths[k]);
  }
}

}  // namespace mcsim::fitting
