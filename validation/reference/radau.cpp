// A step is the polynomial that starts at the state and obeys the equations at five nodes. Newton's method finds it,
// and its defect elsewhere gives its error (Hairer and Wanner, Solving Ordinary Differential Equations II, IV.8).
#include "validation/reference/radau.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <numeric>
#include <optional>
#include <vector>

#include "validation/reference/law.hpp"

namespace mcsim::reference {
namespace {

constexpr std::size_t kStages = Radau::kStages;
using Weights = std::array<double, kStages>;

/// These are the roots of the fourth derivative of x^4 (x - 1)^5.
constexpr Weights kNodes = {0.05710419611451768, 0.2768430136381238, 0.5835904323689168, 0.8602401356562195, 1};

/// Gives the weights that take the stages to the polynomial's change, or to its slope, at a share of the step.
Weights polynomial_weights(double share, bool of_slope) {
  Weights weights{};
  for (std::size_t j = 0; j < kStages; ++j) {
    double value = share / kNodes[j], slope = 1 / kNodes[j];
    for (std::size_t k = 0; k < kStages; ++k) {
      if (k == j) continue;
      slope = (slope * (share - kNodes[k]) + value) / (kNodes[j] - kNodes[k]);
      value *= (share - kNodes[k]) / (kNodes[j] - kNodes[k]);
    }
    weights[j] = of_slope ? slope : value;
  }
  return weights;
}

/// Gaussian elimination with partial pivoting. A singular matrix gives solutions that are not finite.
class Elimination {
 public:
  Elimination(Vector matrix, std::size_t n, std::uint64_t& work)
      : a_(std::move(matrix)), n_(n), pivots_(n), work_(work) {
    for (std::size_t k = 0; k < n; ++k) {
      std::size_t& pivot = pivots_[k] = k;
      for (std::size_t i = k + 1; i < n; ++i) pivot = std::abs(a_[i * n + k]) > std::abs(a_[pivot * n + k]) ? i : pivot;
      for (std::size_t j = 0; j < n && pivot != k; ++j) std::swap(a_[k * n + j], a_[pivot * n + j]);
      for (std::size_t i = k + 1; i < n; ++i) {
        if (a_[i * n + k] == 0) continue;
        const double factor = a_[i * n + k] /= a_[k * n + k];
        for (std::size_t j = k + 1; j < n; ++j) a_[i * n + j] -= factor * a_[k * n + j];
        work += (n - k) / 16;
      }
    }
    work += n * n / 4;
  }

  Vector solve(Vector b) const {
    for (std::size_t k = 0; k < n_; ++k) std::swap(b[k], b[pivots_[k]]);
    for (std::size_t i = 0; i < n_; ++i) {
      for (std::size_t j = 0; j < i; ++j) b[i] -= a_[i * n_ + j] * b[j];
    }
    for (std::size_t i = n_; i-- > 0;) {
      for (std::size_t j = i + 1; j < n_; ++j) b[i] -= a_[i * n_ + j] * b[j];
      b[i] /= a_[i * n_ + i];
    }
    work_ += n_ * n_ / 8;
    return b;
  }

 private:
  Vector a_;
  std::size_t n_;
  std::vector<std::size_t> pivots_;
  std::uint64_t& work_;
};

Vector sum_of(Vector a, const Vector& b) {
  std::ranges::transform(a, b, a.begin(), std::plus<>());
  return a;
}

/// Gives the greatest error in units of what is allowed, or infinity for a NaN.
double strain_of(double error, double allowed) {
  return std::isnan(error / allowed) ? kInfinity : std::abs(error) / allowed;
}

}  // namespace

Vector Radau::combine(const Weights& weights) const {
  Vector sum(start_.size());
  for (std::size_t j = 0; j < kStages; ++j) {
    for (std::size_t i = 0; i < sum.size(); ++i) sum[i] += weights[j] * stages_[j][i];
  }
  work_ += 4 + sum.size();
  return sum;
}

Vector Radau::state_at(double t) const {
  return sum_of(combine(polynomial_weights((t - from_) / length_, false)), start_);
}

Vector Radau::slope_at(double t, Vector x) const {
  Vector slope = derivative_(t, x);
  if (std::ranges::none_of(slope, [](double rate) { return std::isnan(rate); })) return slope;
  for (std::size_t i = 0; i < x.size(); ++i) x[i] = x[i] < 0 && -x[i] < accuracy_.tolerance * peaks_[i] ? 0 : x[i];
  return derivative_(t, x);
}

double Radau::scale(std::size_t i, double x) const { return std::max(std::abs(x), accuracy_.floor * peaks_[i]); }

/// Each state is moved away from 0, where its domain may end. Newton's method needs no exact Jacobian, so an entry with
/// no value is left at 0.
void Radau::find_jacobian(const Vector& slope) {
  const std::size_t n = start_.size();
  jacobian_.assign(n * n, 0);
  for (std::size_t j = 0; j < n; ++j) {
    Vector moved = start_;
    const double size =
        std::max({std::abs(moved[j]), 1e-6 * peaks_[j], 1e-6 * std::abs(wanted_length_ * slope[j]), 1e-100});
    moved[j] += std::copysign(1e-8 * size, moved[j]);
    try {
      const Vector there = derivative_(from_, moved);
      for (std::size_t i = 0; i < n; ++i) {
        const double entry = (there[i] - slope[i]) / (moved[j] - start_[j]);
        if (std::isfinite(entry)) jacobian_[i * n + j] = entry;
      }
    } catch (const PathFailure&) {
      continue;
    }
  }
}

/// Beside the tolerance, a state is allowed what rounding does to its derivative and to the time. One that rises from 0
/// as a high power of the time has no relative accuracy at first, so it counts as at least 1e-30 of the largest.
Vector Radau::allowed_errors() const {
  const std::size_t n = start_.size();
  Vector sizes(n), allowed(n);
  double largest = 0;
  for (std::size_t i = 0; i < n; ++i) {
    sizes[i] = std::max(scale(i, start_[i]), std::abs(start_[i] + stages_.back()[i]));
    largest = std::max(largest, sizes[i]);
  }
  for (std::size_t i = 0; i < n; ++i) {
    double terms = 0;
    for (std::size_t j = 0; j < n; ++j) terms += std::abs(jacobian_[i * n + j]) * sizes[j];
    const double rounding = 16 * DBL_EPSILON * terms / (1 / length_ + std::abs(jacobian_[i * n + i]));
    // Without its bound, this would let a step that is shorter than the hair leap over a pole.
    const double mistiming = std::min(std::abs(stages_.back()[i]) * hair_ / length_, 1e-6 * largest);
    allowed[i] = accuracy_.tolerance * std::max({sizes[i], 1e-30 * largest, 1e-280}) + rounding + mistiming;
  }
  work_ += n * n / 8;
  return allowed;
}

/// The unknowns go by state, and within a state by stage.
bool Radau::solve_stages() {
  constexpr int kMostIterations = 12;
  const std::size_t n = start_.size(), size = n * kStages;
  std::array<Weights, kStages> slopes{};
  Vector matrix(size * size);
  for (std::size_t s = 0; s < kStages; ++s) {
    slopes[s] = polynomial_weights(kNodes[s], true);
    stages_[s].assign(n, 0);
    for (std::size_t i = 0; i < n; ++i) {
      const std::size_t row = (i * kStages + s) * size;
      for (std::size_t k = 0; k < kStages; ++k) matrix[row + i * kStages + k] = slopes[s][k];
      for (std::size_t j = 0; j < n; ++j) matrix[row + j * kStages + s] -= length_ * jacobian_[i * n + j];
    }
  }
  const Elimination newton(std::move(matrix), size, work_);
  for (int iteration = 0; iteration < kMostIterations; ++iteration) {
    Vector defects(size);
    for (std::size_t s = 0; s < kStages; ++s) {
      const Vector wanted = slope_at(from_ + kNodes[s] * length_, sum_of(start_, stages_[s])), had = combine(slopes[s]);
      for (std::size_t i = 0; i < n; ++i) defects[i * kStages + s] = length_ * wanted[i] - had[i];
    }
    const Vector correction = newton.solve(std::move(defects));
    for (std::size_t k = 0; k < size; ++k) stages_[k % kStages][k / kStages] += correction[k];
    const Vector allowed = allowed_errors();
    double strain = 0;
    for (std::size_t k = 0; k < size; ++k) strain = std::max(strain, strain_of(correction[k], allowed[k / kStages]));
    if (strain < 0.1) return true;
    if (std::isinf(strain)) break;
  }
  return false;
}

/// Gives the error in units of what is allowed. A defect d leaves an error of about (1/(gain h) - J)^-1 d. The one at
/// the start sees a kink before the first node, and the one within sees a stiff state that is right only at the nodes.
double Radau::try_step(const Vector& slope) {
  constexpr double kGain = 0.16, kWithin = 0.43;
  if (!solve_stages()) return kInfinity;
  const std::size_t n = start_.size();
  Vector matrix(n * n);
  for (std::size_t k = 0; k < matrix.size(); ++k)
    matrix[k] = (k % (n + 1) == 0 ? 1 / kGain : 0) - length_ * jacobian_[k];
  const Elimination damping(std::move(matrix), n, work_);
  const Vector allowed = allowed_errors();
  double strain = 0;
  for (const double share : {0.0, kWithin}) {
    const double t = from_ + share * length_;
    const Vector wanted = share == 0 ? slope : slope_at(t, sum_of(combine(polynomial_weights(share, false)), start_));
    Vector defect = combine(polynomial_weights(share, true));
    for (std::size_t i = 0; i < n; ++i) defect[i] -= length_ * wanted[i];
    for (std::size_t i = 0; const double error : damping.solve(defect))
      strain = std::max(strain, strain_of(error, allowed[i++]));
  }
  return strain;
}

double Radau::step(double from, const Vector& x, double limit, double hair) {
  constexpr int kMostCrawls = 20'000;
  from_ = from;
  start_ = x;
  hair_ = hair;
  peaks_.resize(x.size());
  for (std::size_t i = 0; i < x.size(); ++i) peaks_[i] = std::max(peaks_[i], std::abs(x[i]));
  const Vector slope = slope_at(from, x);
  if (wanted_length_ == 0) wanted_length_ = limit - from;
  std::optional<PathFailure> failure;
  find_jacobian(slope);
  while (crawls_ < kMostCrawls && from + wanted_length_ > from) {
    const bool is_cut = from + 1.01 * wanted_length_ >= limit;
    const double to = is_cut ? limit : from + wanted_length_;
    length_ = to - from;
    double strain = kInfinity;
    try {
      strain = try_step(slope);
    } catch (const PathFailure& met) {
      failure = met;  // A shorter step may stay where the equations have a value.
    }
    const double growth = std::clamp(0.8 * std::pow(strain, -1.0 / (kStages + 1)), 0.1, 5.0);
    if (strain <= 1) {
      wanted_length_ = is_cut ? std::max(wanted_length_, growth * length_) : growth * length_;
      crawls_ = length_ < 1e7 * hair ? crawls_ + 1 : 0;
      return to;
    }
    wanted_length_ = growth * std::min(wanted_length_, length_);
    if (wanted_length_ < hair / 64) break;
  }
  if (failure) throw PathFailure(*failure);
  throw SolverFailure(fmt::format("the solver cannot meet its tolerance at t = {:g}", from));
}

}  // namespace mcsim::reference
