#include "engine/study/fit/optimiser/trust_step.hpp"

#include <algorithm>
#include <cstddef>
#include <utility>

#include "engine/study/fit/optimiser/quadratic_program.hpp"
#include "rng/math.hpp"

namespace mcsim::fitting {
namespace {

/// The cost is scaled to about 1, and a constraint that is broken by its own size costs this much.
constexpr double kElasticWeight = 1e6;
constexpr double kLeastCurvature = 1e-10;

class StepFinder {
 public:
  StepFinder(const Goal& goal, const LocalModel& model, double radius)
      : goal_(goal),
        model_(model),
        radius_(radius),
        gradient_(model.gradient_of(goal.weights(model.values.value, {}))) {
    const Vector& values = model.values.value;
    for (const Goal::Constraint& constraint : goal.constraints) {
      const double size = std::max({rng::abs(values[constraint.lesser]), rng::abs(values[constraint.greater]),
                                    largest_size(model.gradient_of(constraint))});
      sizes_.push_back(size > 0 ? size : 1);
    }
  }

  /// The Hessian depends on the multipliers, which a few rounds settle.
  TrustStep find() {
    TrustStep step{.sides = std::vector<int>(model_.size()), .multipliers = Vector(sizes_.size())};
    for (int round = 0; round < (model_.curvatures.empty() ? 1 : 4) && step.is_feasible; ++round) {
      make_convex(step);
      step = damped(0);
    }
    if (goal_.is_least_squares() && step.is_feasible && reaches_edge(step)) step = damped_to_fit();
    weigh(step);
    return step;
  }

 private:
  bool reaches_edge(const TrustStep& step) const { return largest_size(step.move) >= radius_; }

  /// Bisects the logarithm of the damping. The highest is enough, unless the constraints force a longer move.
  TrustStep damped_to_fit() const {
    double high = 2 * rng::sqrt(dot(gradient_, gradient_)) / radius_, low = 0x1p-40 * high;
    TrustStep best = damped(high);
    for (int turn = 0; turn < 7 && !reaches_edge(best); ++turn) {
      const double middle = rng::sqrt(low) * rng::sqrt(high);
      TrustStep step = damped(middle);
      (reaches_edge(step) ? low : high) = middle;
      if (high == middle) best = std::move(step);
    }
    return best;
  }

  // A square that is 0 where a bound or a constraint of `last` holds changes nothing there. It keeps curvature across
  // them, which may be negative at a true minimum, from spoiling the repair of that along them.
  void make_convex(const TrustStep& last) {
    const std::size_t n = model_.size();
    hessian_ = model_.hessian(goal_, last.multipliers);
    linear_ = gradient_;
    double stiffness = 0;
    for (const Vector& row : hessian_) stiffness = std::max(stiffness, largest_size(row));
    unit_ = std::max(stiffness, largest_size(gradient_));
    if (!(unit_ > 0)) unit_ = 1;
    const auto hold = [&](const Vector& row, double excess) {
      const double weight = 10 * stiffness / dot(row, row);
      add_outer(hessian_, weight, row);
      add_scaled(linear_, weight * excess, row);
    };
    for (std::size_t k = 0; k < sizes_.size(); ++k) {
      const Goal::Constraint& constraint = goal_.constraints[k];
      if (last.multipliers[k] != 0) hold(model_.gradient_of(constraint), constraint.excess(model_.values.value));
    }
    for (std::size_t j = 0; j < n; ++j) {
      if (last.sides[j] != 0 && last.move[j] == 0) hold(axis_of(j, n), 0);
    }
    repair_curvatures(last.multipliers);
  }

  /// Makes each eigenvalue positive, and no smaller than its noise. In least squares the matrix is scaled to a unit
  /// diagonal first, and a direction that the residuals do not feel is made stiff, so that noise moves nothing along
  /// it.
  void repair_curvatures(const Vector& multipliers) {
    const std::size_t n = model_.size();
    const bool is_least_squares = goal_.is_least_squares();
    Vector roots(n, rng::sqrt(unit_));
    for (std::size_t j = 0; j < n && is_least_squares; ++j) {
      if (hessian_[j][j] > 0) roots[j] = rng::sqrt(hessian_[j][j]);
    }
    for (std::size_t i = 0; i < n; ++i) {
      for (std::size_t j = 0; j < n; ++j) hessian_[i][j] /= roots[i] * roots[j];
    }
    for (auto& [value, vector] : eigen_pairs(std::exchange(hessian_, zero_matrix(n, n)))) {
      Vector direction(n);
      for (std::size_t j = 0; j < n; ++j) {
        direction[j] = vector[j] / roots[j];
        vector[j] *= roots[j];
      }
      const double noise = model_.noise_of_curvature(goal_, multipliers, direction), size = rng::abs(value);
      const double least = is_least_squares ? (size < kLeastCurvature ? 1 : noise) : noise / 2 + kLeastCurvature;
      add_outer(hessian_, std::max(size, least), vector);
    }
  }

  /// Each constraint has two slack variables, one for each side. They cost dearly, and with them the program always has
  /// a feasible point.
  TrustStep damped(double damping) const {
    const std::size_t n = model_.size(), all = n + 2 * sizes_.size();
    QuadraticProgram program{zero_matrix(all, all), Vector(all, kElasticWeight), Vector(all),
                             Vector(all, rng::infinity())};
    Vector start(all);
    for (std::size_t i = 0; i < n; ++i) {
      for (std::size_t j = 0; j < n; ++j) program.hessian[i][j] = (hessian_[i][j] + (i == j ? damping : 0)) / unit_;
      program.gradient[i] = linear_[i] / unit_;
      program.low[i] = std::max(model_.low[i], -radius_);
      program.high[i] = std::min(model_.high[i], radius_);
    }
    for (std::size_t k = 0; k < sizes_.size(); ++k) {
      const Goal::Constraint& constraint = goal_.constraints[k];
      const double excess = constraint.excess(model_.values.value) / sizes_[k];
      Vector& row = program.rows.emplace_back();
      add_scaled(row, 1 / sizes_[k], model_.gradient_of(constraint));
      row.resize(all);
      for (const std::size_t slack : {n + 2 * k, n + 2 * k + 1}) {
        const double side = slack == n + 2 * k ? 1 : -1;
        program.hessian[slack][slack] = kElasticWeight;
        row[slack] = -side;
        start[slack] = side > 0 || constraint.is_equation ? std::max(side * excess, 0.0) : 0;
      }
      program.limits.push_back(-excess);
      if (constraint.is_equation) program.equations.push_back(k);
    }
    return step_of(minimise(program, std::move(start)));
  }

  TrustStep step_of(const QuadraticSolution& solution) const {
    const std::size_t n = model_.size();
    TrustStep step{solution.x, solution.sides};
    step.move.resize(n);
    step.sides.resize(n);
    for (std::size_t j = 0; j < n; ++j) {
      if (step.move[j] != (step.sides[j] < 0 ? model_.low[j] : model_.high[j])) step.sides[j] = 0;
    }
    for (std::size_t k = 0; k < sizes_.size(); ++k) {
      const bool has_slope = largest_size(model_.gradient_of(goal_.constraints[k])) > 0;
      step.multipliers.push_back(has_slope ? solution.multipliers[k] * unit_ / sizes_[k] : 0);
      if (solution.x[n + 2 * k] + solution.x[n + 2 * k + 1] > 1e-9) step.is_feasible = false;
    }
    return step;
  }

  // A penalty above the multiplier makes the merit exact. The rest of it refuses a trial that breaks a constraint by
  // its own size, which matters where the model did not see that constraint coming.
  void weigh(TrustStep& step) const {
    const Vector &now = model_.values.value, after = model_.values_after(step.move);
    const Matrix hessian = model_.hessian(goal_, {});
    const double bend = dot(step.move, times(hessian, step.move)) / 2, slope = dot(step.move, gradient_);
    step.gain = step.is_feasible ? -slope - bend : 0;
    for (std::size_t k = 0; k < sizes_.size(); ++k) {
      const Goal::Constraint& constraint = goal_.constraints[k];
      const double size = std::max(rng::abs(now[constraint.lesser]), rng::abs(now[constraint.greater]));
      const double stake = rng::abs(slope) + rng::abs(bend) + kLeastCurvature * unit_;
      step.penalties.push_back(step.is_feasible
                                   ? 2 * rng::abs(step.multipliers[k]) + stake / std::max(size, sizes_[k] / 16)
                                   : 1 / sizes_[k]);
      step.gain += step.penalties[k] *
                   (constraint.violation(constraint.excess(now)) - constraint.violation(constraint.excess(after)));
    }
  }

  const Goal& goal_;
  const LocalModel& model_;
  const double radius_;
  const Vector gradient_;
  Vector sizes_;  // Each constraint is measured in this unit.
  Matrix hessian_;
  Vector linear_;
  double unit_ = 1;  // The cost is measured in it.
};

}  // namespace

double TrustStep::merit(const Goal& goal, const Vector& values) const {
  double sum = is_feasible ? goal.cost(values) : 0;
  for (std::size_t k = 0; k < penalties.size(); ++k)
    sum += penalties[k] * goal.constraints[k].violation(goal.constraints[k].excess(values));
  return sum;
}

TrustStep find_step(const Goal& goal, const LocalModel& model, double radius) {
  return StepFinder(goal, model, radius).find();
}

}  // namespace mcsim::fitting
