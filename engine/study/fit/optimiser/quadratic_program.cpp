#include "engine/study/fit/optimiser/quadratic_program.hpp"

#include <algorithm>
#include <cstddef>
#include <optional>
#include <utility>

#include "rng/math.hpp"

namespace mcsim::fitting {
namespace {

class ActiveSet {
 public:
  ActiveSet(const QuadraticProgram& program, Vector start)
      : program_(program),
        x_(std::move(start)),
        sides_(x_.size()),
        held_(program.equations),
        multipliers_(program.rows.size()) {}

  /// Each turn lowers the cost or changes the set, so the cap matters only where rounding makes the sets cycle.
  QuadraticSolution run() {
    for (std::size_t turn = 0; turn < 10 * (x_.size() + multipliers_.size()) + 20; ++turn) {
      const std::optional<Vector> move = best_move();
      if (!move || (advance(*move) && !release())) break;
    }
    return {x_, sides_, multipliers_};
  }

 private:
  Vector gradient_here() const {
    Vector gradient = times(program_.hessian, x_);
    add_scaled(gradient, 1, program_.gradient);
    return gradient;
  }

  /// Solves the equations of Karush, Kuhn and Tucker with the set held, which also gives the rows' multipliers.
  std::optional<Vector> best_move() {
    std::vector<std::size_t> free;
    for (std::size_t i = 0; i < x_.size(); ++i) {
      if (sides_[i] == 0) free.push_back(i);
    }
    const std::size_t n = free.size(), size = n + held_.size();
    const Vector gradient = gradient_here();
    Matrix system = zero_matrix(size, size);
    Vector right(size);
    for (std::size_t i = 0; i < n; ++i) {
      right[i] = -gradient[free[i]];
      for (std::size_t j = 0; j < n; ++j) system[i][j] = program_.hessian[free[i]][free[j]];
      for (std::size_t k = 0; k < held_.size(); ++k)
        system[i][n + k] = system[n + k][i] = program_.rows[held_[k]][free[i]];
    }
    const std::optional<Vector> solution = solve(std::move(system), std::move(right));
    if (!solution) return {};
    Vector move(x_.size());
    // At a vertex the move is 0 but for rounding.
    for (std::size_t i = 0; i < n && n > held_.size(); ++i) move[free[i]] = (*solution)[i];
    std::ranges::fill(multipliers_, 0);
    for (std::size_t k = 0; k < held_.size(); ++k) multipliers_[held_[k]] = (*solution)[n + k];
    return move;
  }

  /// Goes as far as it may, and holds what stops it. Tells whether it went the whole way.
  bool advance(const Vector& move) {
    // What the move approaches more slowly than this depends on the set, and would make the equations singular.
    const double least_speed = 1e-14 + 1e-13 * largest_size(move);
    double share = 1;
    std::optional<std::size_t> stop;  // The variables are numbered first, and then the rows.
    const auto consider = [&](std::size_t number, double room, double speed) {
      if (speed <= least_speed || room >= share * speed) return;
      share = std::max(room, 0.0) / speed;
      stop = number;
    };
    for (std::size_t i = 0; i < x_.size(); ++i)
      consider(i, move[i] > 0 ? program_.high[i] - x_[i] : x_[i] - program_.low[i], rng::abs(move[i]));
    for (std::size_t k = 0; k < program_.rows.size(); ++k) {
      if (std::ranges::count(held_, k) > 0) continue;
      consider(x_.size() + k, program_.limits[k] - dot(program_.rows[k], x_), dot(program_.rows[k], move));
    }
    add_scaled(x_, share, move);
    if (!stop) return true;
    if (const std::size_t i = *stop; i < x_.size()) {
      sides_[i] = move[i] > 0 ? 1 : -1;
      x_[i] = move[i] > 0 ? program_.high[i] : program_.low[i];
    } else {
      held_.push_back(i - x_.size());
    }
    return false;
  }

  /// Lets go of the bound or the row whose multiplier is most negative, and tells whether there was one.
  bool release() {
    Vector pull = gradient_here();
    for (const std::size_t k : held_) add_scaled(pull, multipliers_[k], program_.rows[k]);
    Vector all(x_.size());
    for (std::size_t i = 0; i < x_.size(); ++i) all[i] = -sides_[i] * pull[i];
    all.insert(all.end(), multipliers_.begin(), multipliers_.end());
    for (const std::size_t k : program_.equations) all[x_.size() + k] = 0;
    const auto lowest = static_cast<std::size_t>(std::ranges::min_element(all) - all.begin());
    if (!(all[lowest] < 0)) return false;
    if (lowest < x_.size()) {
      sides_[lowest] = 0;
    } else {
      std::erase(held_, lowest - x_.size());
    }
    return true;
  }

  const QuadraticProgram& program_;
  Vector x_;
  std::vector<int> sides_;
  std::vector<std::size_t> held_;  // These rows are held as equations.
  Vector multipliers_;
};

}  // namespace

QuadraticSolution minimise(const QuadraticProgram& program, Vector start) {
  return ActiveSet(program, std::move(start)).run();
}

}  // namespace mcsim::fitting
