#include "engine/study/fit/optimiser/stationary_point.hpp"

#include <algorithm>
#include <optional>

#include "rng/math.hpp"

namespace mcsim::fitting {
namespace {

double length_of(const Vector& x) { return rng::sqrt(dot(x, x)); }

Vector scaled(double factor, const Vector& x) {
  Vector product;
  add_scaled(product, factor, x);
  return product;
}

void add_in_squares(Vector& sum, const Vector& x) {
  for (std::size_t i = 0; i < x.size(); ++i) sum[i] = rng::hypot(sum[i], x[i]);
}

}  // namespace

StationaryPoint::StationaryPoint(const Goal& goal, const LocalModel& model, const TrustStep& step)
    : goal_(goal), model_(model), step_(step), hessian_(model.hessian(goal, step.multipliers)) {
  const std::size_t n = model.size();
  for (std::size_t j = 0; j < n; ++j) {
    if (step.sides[j] != 0) add_hold(j, scaled(step.sides[j], axis_of(j, n)), -step.sides[j] * step.move[j]);
  }
  for (std::size_t k = 0; k < goal.constraints.size(); ++k) {
    const Goal::Constraint& constraint = goal.constraints[k];
    if (step.multipliers[k] == 0 && !constraint.is_equation) continue;
    add_hold(n + k, model.gradient_of(constraint), constraint.excess(model.values.value));
  }
  own_.gradient = model.gradient_of(goal.weights(model.values.value, {}));
  for (const Hold& hold : holds_) own_.excesses.push_back(hold.excess);
  find_free_directions();
  move_ = move_for(own_);
  weights_ = goal.weights(model.values_after(move_), step.multipliers);
}

Vector StationaryPoint::without_normals(Vector x, Vector* parts) const {
  for (const Hold& hold : holds_) {
    const double part = dot(hold.normal, x);
    add_scaled(x, -part, hold.normal);
    if (parts != nullptr) parts->push_back(part);
  }
  return x;
}

/// One that follows from the earlier ones is left out.
void StationaryPoint::add_hold(std::size_t number, const Vector& gradient, double excess) {
  Vector parts;
  const Vector rest = without_normals(gradient, &parts);
  const double length = parts.emplace_back(length_of(rest));
  if (length > 1e-8 * length_of(gradient)) holds_.push_back({number, scaled(1 / length, rest), parts, excess});
}

// The reduced Hessian is scaled to a unit diagonal, so that whether a direction is flat does not depend on units.
void StationaryPoint::find_free_directions() {
  const std::size_t n = model_.size();
  Matrix basis;
  for (std::size_t j = 0; j < n && basis.size() + holds_.size() < n; ++j) {
    Vector rest = without_normals(axis_of(j, n));
    for (const Vector& other : basis) add_scaled(rest, -dot(other, rest), other);
    if (const double length = length_of(rest); length > 1e-4) basis.push_back(scaled(1 / length, rest));
  }
  // Second differences are less exact than the products of slopes.
  const bool is_of_slopes = goal_.is_least_squares();
  const double least = is_of_slopes ? 1e-10 : 1e-4, rounding = is_of_slopes ? 0 : 1e-7 * largest_size(own_.gradient);
  for (Vector& v : basis) {
    if (const double own = dot(v, times(hessian_, v)); own > rounding) v = scaled(1 / rng::sqrt(own), v);
  }
  Matrix reduced;
  for (const Vector& v : basis) reduced.push_back(times(basis, times(hessian_, v)));
  for (const auto& [curvature, parts] : eigen_pairs(reduced)) {
    Vector v;
    for (std::size_t i = 0; i < basis.size(); ++i) add_scaled(v, parts[i], basis[i]);
    const double noise = model_.noise_of_curvature(goal_, step_.multipliers, v) + rounding * dot(v, v);
    double along_axes = 0;
    for (std::size_t j = 0; j < n; ++j) along_axes += v[j] * v[j] * rng::abs(hessian_[j][j]);
    const bool is_vague = !(curvature > least + 2 * noise) || curvature < along_axes / 3;
    directions_.push_back({v, curvature, !(curvature > least + noise), is_vague});
  }
}

StationaryPoint::Imbalance StationaryPoint::imbalance_of(const Disturbance& disturbance) const {
  const std::size_t n = model_.size();
  Vector change = disturbance.values, of_slopes(n);
  change.resize(weights_.size());
  for (std::size_t j = 0; j < disturbance.slopes.size(); ++j) {
    add_scaled(change, move_[j], disturbance.slopes[j]);
    of_slopes[j] = dot(disturbance.slopes[j], weights_);
  }
  Imbalance imbalance{model_.gradient_of(goal_.change_of_weights(change))};
  add_scaled(imbalance.gradient, 1, of_slopes);
  for (const Hold& hold : holds_)
    imbalance.excesses.push_back(hold.number < n ? 0 : goal_.constraints[hold.number - n].excess(change));
  return imbalance;
}

/// Gives the shortest move that takes these excesses to 0.
Vector StationaryPoint::move_onto_holds(const Vector& excesses) const {
  Vector move(model_.size()), along;
  for (std::size_t i = 0; i < holds_.size(); ++i) {
    along.push_back(-(excesses[i] + dot(along, holds_[i].parts)) / holds_[i].parts[i]);
    add_scaled(move, along[i], holds_[i].normal);
  }
  return move;
}

Vector StationaryPoint::gradient_after(const Imbalance& imbalance, const Vector& move) const {
  Vector gradient = times(hessian_, move);
  add_scaled(gradient, 1, imbalance.gradient);
  return gradient;
}

Vector StationaryPoint::move_for(const Imbalance& imbalance) const {
  Vector move = move_onto_holds(imbalance.excesses);
  const Vector gradient = gradient_after(imbalance, move);
  for (const FreeDirection& direction : directions_) {
    if (!direction.is_flat) add_scaled(move, -dot(direction.v, gradient) / direction.curvature, direction.v);
  }
  return move;
}

Vector StationaryPoint::multipliers_for(const Imbalance& imbalance) const {
  const Vector gradient = gradient_after(imbalance, move_for(imbalance));
  Vector multipliers(holds_.size());
  for (std::size_t i = holds_.size(); i-- > 0;) {
    double rest = -dot(holds_[i].normal, gradient);
    for (std::size_t k = i + 1; k < holds_.size(); ++k) rest -= multipliers[k] * holds_[k].parts[i];
    multipliers[i] = rest / holds_[i].parts[i];
  }
  return multipliers;
}

Vector StationaryPoint::shift_by(const Disturbance& disturbance) const { return move_for(imbalance_of(disturbance)); }

// A variable's part is weighed by its own effect on the goal too, so that one of small scale is not overlooked.
bool StationaryPoint::is_undetermined(std::size_t variable) const {
  constexpr double kLeastPart = 0.05;
  return std::ranges::any_of(directions_, [&](const FreeDirection& direction) {
    if (!direction.is_flat) return false;
    Vector effects = direction.v;
    for (std::size_t j = 0; j < effects.size(); ++j) effects[j] *= rng::sqrt(rng::abs(hessian_[j][j]));
    const bool is_in_effects = goal_.is_least_squares() && largest_size(effects) > 0.1;
    const Vector& parts = is_in_effects ? effects : direction.v;
    return rng::abs(parts[variable]) > kLeastPart * largest_size(parts);
  });
}

Matrix StationaryPoint::vague_directions() const {
  Matrix vague;
  for (const FreeDirection& direction : directions_) {
    if (direction.is_vague) vague.push_back(direction.v);
  }
  return vague;
}

Matrix StationaryPoint::normals() const {
  Matrix normals(holds_.size());
  std::ranges::transform(holds_, normals.begin(), &Hold::normal);
  return normals;
}

/// Gives the holds' excesses, and then the slope along each free direction.
Vector StationaryPoint::residuals_of(const Imbalance& imbalance) const {
  Vector residuals = imbalance.excesses;
  const Vector gradient = gradient_after(imbalance, move_onto_holds(imbalance.excesses));
  for (const FreeDirection& direction : directions_) residuals.push_back(dot(direction.v, gradient));
  return residuals;
}

double StationaryPoint::distance(const std::vector<Disturbance>& errors, double tolerance) const {
  const Vector residuals = residuals_of(own_);
  Vector sizes(residuals.size());
  for (const Disturbance& error : errors) add_in_squares(sizes, residuals_of(imbalance_of(error)));
  // Along a flat direction, a slope is none if it would gain only that share of the cost.
  const double stake = std::max(largest_size(own_.gradient), rng::abs(goal_.cost(model_.values.value)));
  double largest = 0;
  for (std::size_t i = 0; i < residuals.size(); ++i) {
    double slope = i < holds_.size() ? length_of(holds_[i].parts) : 0;
    if (i >= holds_.size()) {
      const auto& [v, curvature, is_flat, is_vague] = directions_[i - holds_.size()];
      slope = std::max(curvature / largest_size(v), is_flat ? stake * largest_size(v) + 1 / largest_size(v) : 0);
    }
    if (rng::abs(residuals[i]) > tolerance * slope) largest = std::max(largest, rng::abs(residuals[i]) / sizes[i]);
  }
  return largest;
}

// Two constraints that nearly coincide are each loose only because of the other, so they go one at a time.
TrustStep StationaryPoint::without_loose_holds(const std::vector<Disturbance>& errors) const {
  constexpr double kFirmErrors = 3;
  const std::size_t n = model_.size();
  const Vector multipliers = multipliers_for(own_);
  Vector sizes(holds_.size());
  for (const Disturbance& error : errors) add_in_squares(sizes, multipliers_for(imbalance_of(error)));
  TrustStep step = step_;
  std::optional<std::size_t> loosest;
  for (std::size_t i = 0; i < holds_.size(); ++i) {
    const std::size_t number = holds_[i].number;
    if (number >= n) step.multipliers[number - n] = multipliers[i];
    if (multipliers[i] > kFirmErrors * sizes[i] || (number >= n && goal_.constraints[number - n].is_equation)) continue;
    if (number < n) {
      step.sides[number] = 0;
    } else if (!loosest || multipliers[i] * sizes[*loosest] < multipliers[*loosest] * sizes[i]) {
      loosest = i;
    }
  }
  if (step.sides == step_.sides && !loosest) return step;
  if (step.sides == step_.sides) step.multipliers[holds_[*loosest].number - n] = 0;
  return StationaryPoint(goal_, model_, step).without_loose_holds(errors);
}

}  // namespace mcsim::fitting
