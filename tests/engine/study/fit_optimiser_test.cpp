// The optimiser of a fit, on functions that are known exactly.
#include <cmath>
#include <functional>
#include <random>

#include "engine/study/fit/optimiser/quadratic_program.hpp"
#include "engine/study/fit/optimiser/stationary_point.hpp"
#include "tests/support/catch.hpp"

namespace mcsim::fitting {
namespace {

using Function = std::function<Vector(const Vector&)>;

/// Takes the derivatives by central differences. The bounds are the same for each variable.
LocalModel model_at(const Function& f, const Vector& x, double low, double high, bool has_curvatures) {
  constexpr double kStep = 0x1p-12;
  const auto slope = [&](const Function& g, std::size_t j) {
    return [=](Vector at) {
      Vector sum;
      at[j] += kStep;
      add_scaled(sum, 0.5 / kStep, g(at));
      at[j] -= 2 * kStep;
      add_scaled(sum, -0.5 / kStep, g(at));
      return sum;
    };
  };
  LocalModel model{.values = {f(x)}};
  for (std::size_t i = 0; i < x.size(); ++i) {
    model.low.push_back(low - x[i]);
    model.high.push_back(high - x[i]);
    model.slopes.push_back({slope(f, i)(x)});
    if (has_curvatures) model.curvatures.emplace_back();
    for (std::size_t j = 0; j <= i && has_curvatures; ++j) model.curvatures[i].push_back({slope(slope(f, i), j)(x)});
  }
  return model;
}

Vector descend(const Goal& goal, const Function& f, Vector x, double low, double high) {
  double radius = 0.5;
  for (int iteration = 0; iteration < 200; ++iteration) {
    const TrustStep step = find_step(goal, model_at(f, x, low, high, !goal.is_least_squares()), radius);
    Vector trial = x;
    add_scaled(trial, 1, step.move);
    const bool is_better = step.merit(goal, f(trial)) < step.merit(goal, f(x));
    if (is_better) x = trial;
    radius = is_better ? std::min(2 * radius, 1.0) : radius / 2;
  }
  return x;
}

void check_near(const Vector& found, const Vector& expected, double tolerance = 1e-5) {
  REQUIRE(found.size() == expected.size());
  for (std::size_t i = 0; i < found.size(); ++i) CHECK(found[i] == Approx(expected[i]).epsilon(0).margin(tolerance));
}

Goal least_squares(const Vector& targets) {
  Goal goal;
  for (const double target : targets) goal.residuals.push_back({goal.residuals.size(), target});
  return goal;
}

}  // namespace

TEST_CASE("a quadratic program's answer meets the conditions of optimality", "[fit]") {
  std::mt19937 bits(1);
  const auto numbers = [&](std::size_t count) {
    Vector x(count);
    for (double& element : x) element = static_cast<double>(bits() % 2001) / 1000 - 1;
    return x;
  };
  int held = 0;
  for (std::size_t trial = 0; trial < 200; ++trial) {
    const std::size_t n = 1 + trial % 6;
    QuadraticProgram program{zero_matrix(n, n), numbers(n), Vector(n, -0.5), Vector(n, 0.5)};
    for (std::size_t k = 0; k < 2 * n; ++k) add_outer(program.hessian, 0.3, numbers(n));
    for (std::size_t k = 0; k < trial % 4; ++k) {
      program.rows.push_back(numbers(n));
      program.limits.push_back(k == 0 ? 0 : 0.1);
    }
    if (trial % 8 > 4) program.equations = {0};
    const auto [x, sides, multipliers] = minimise(program, Vector(n));
    Vector pull = times(program.hessian, x);
    add_scaled(pull, 1, program.gradient);
    for (std::size_t k = 0; k < multipliers.size(); ++k) {
      const double excess = dot(program.rows[k], x) - program.limits[k];
      const bool is_equation = k < program.equations.size();
      CHECK((is_equation || multipliers[k] != 0 ? std::abs(excess) : excess) < 1e-10);
      CHECK((is_equation || multipliers[k] >= 0));
      add_scaled(pull, multipliers[k], program.rows[k]);
      held += multipliers[k] != 0 ? 1 : 0;
    }
    for (std::size_t i = 0; i < n; ++i) {
      CHECK((sides[i] == 0 ? std::abs(x[i]) <= 0.5 : x[i] == 0.5 * sides[i]));
      CHECK((sides[i] == 0 ? std::abs(pull[i]) : sides[i] * pull[i]) < 1e-10);
    }
  }
  CHECK(held > 50);
}

TEST_CASE("least squares follows Rosenbrock's valley, and stops at a bound", "[fit]") {
  const Function valley = [](const Vector& x) { return Vector{10 * (x[1] - x[0] * x[0]), x[0]}; };
  check_near(descend(least_squares({0, 1}), valley, {-1.2, 1}, -2, 2), {1, 1});
  check_near(descend(least_squares({0, 1}), valley, {-1.2, 0}, -2, 0.5), {0.5, 0.25});
}

TEST_CASE("steps with constraints reach the known answers from infeasible starts", "[fit]") {
  const Function on_disc = [](const Vector& x) { return Vector{x[0] + 2 * x[1], dot(x, x), 5}; };
  check_near(descend({.sign = -1, .constraints = {{1, 2}}}, on_disc, {-3, 3}, -4, 4), {1, 2});

  // This is problem 71 of Hock and Schittkowski, which has an equation, an inequality and an active bound.
  const Function f = [](const Vector& x) {
    return Vector{x[0] * x[3] * (x[0] + x[1] + x[2]) + x[2], x[0] * x[1] * x[2] * x[3], 25, dot(x, x), 40};
  };
  check_near(descend({.sign = 1, .constraints = {{2, 1}, {3, 4, true}}}, f, {1, 5, 5, 1}, 1, 5),
             {1, 4.743, 3.82115, 1.379408});
}

TEST_CASE("a step that cannot be feasible comes as near as it can", "[fit]") {
  const Function f = [](const Vector& x) { return Vector{x[0], x[0] + x[1], 5}; };
  const TrustStep step = find_step({.sign = 1, .constraints = {{2, 1}}}, model_at(f, {0, 0}, -1, 1, true), 2);
  CHECK_FALSE(step.is_feasible);
  check_near(step.move, {1, 1}, 0);
}

TEST_CASE("an error shifts the answer as the formulas of a regression and of a constraint say", "[fit]") {
  // A line through three points has the intercept's weights (5, 2, -1)/6, and the slope's (-1, 0, 1)/2.
  const Goal line = least_squares({0.1, 0.2, 0.6});
  const Function heights = [](const Vector& x) { return Vector{x[0], x[0] + x[1], x[0] + 2 * x[1]}; };
  const LocalModel model = model_at(heights, {0, 0}, -9, 9, false);
  const StationaryPoint point(line, model, find_step(line, model, 1));
  check_near(point.move(), {0.05, 0.25}, 1e-12);
  check_near(point.shift_by({{-6, 0, 0}}), {5, -3}, 1e-12);

  // The point on the circle of the squared radius r^2 is (1, 2) r/sqrt(5), which moves by (1, 2)/10 for each unit.
  const Goal disc{.sign = -1, .constraints = {{1, 2}}};
  const Function on_disc = [](const Vector& x) { return Vector{x[0] + 2 * x[1], dot(x, x), 5}; };
  const LocalModel there = model_at(on_disc, {1, 2}, -9, 9, true);
  const StationaryPoint held(disc, there, find_step(disc, there, 1));
  CHECK(held.distance({}, 1e-7) == 0);
  check_near(held.shift_by({{0, 0, 1}}), {0.1, 0.2});
  // Its direction is that of the objective's gradient g, so a change in g moves it by the part across g.
  check_near(held.shift_by({{}, {{1, 0, 0}, {0, 0, 0}}}), {0.8, -0.4});
}

TEST_CASE("only the variables that the values cannot tell apart are undetermined", "[fit]") {
  const Goal goal = least_squares({1, 2, 3});
  const Function f = [](const Vector& x) { return Vector{x[0] + 1e3 * x[1], 2 * (x[0] + 1e3 * x[1]), 1e-6 * x[2]}; };
  const LocalModel model = model_at(f, {1, 0, 0}, -1e9, 1e9, false);
  const StationaryPoint point(goal, model, find_step(goal, model, 1));
  CHECK(point.is_undetermined(0));
  CHECK(point.is_undetermined(1));
  CHECK_FALSE(point.is_undetermined(2));
  check_near(point.move(), {0, 0, 3e6}, 1e-3);
}

}  // namespace mcsim::fitting
