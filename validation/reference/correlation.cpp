#include "validation/reference/correlation.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

namespace mcsim::reference {

Cholesky::Cholesky(const Value& covariance) : size_(covariance.length()), rows_(size_) {
  for (std::size_t i = 0; i < size_; ++i) {
    const double variance = covariance[i * size_ + i];
    for (std::size_t j = 0; j <= i; ++j) {
      long double rest = covariance[i * size_ + j];
      for (std::size_t k = 0; k < j; ++k) rest -= static_cast<long double>(rows_[i][k]) * rows_[j][k];
      const auto left = static_cast<double>(rest);
      if (j < i) {
        rows_[i].push_back(rows_[j][j] > 0 ? left / rows_[j][j] : 0);
      } else if (left >= -1e-6 * variance) {
        rows_[i].push_back(left > 1e-12 * variance ? std::sqrt(left) : 0);
      } else {
        throw PathFailure("a covariance matrix is not positive semidefinite");
      }
    }
  }
}

Vector Cholesky::column(std::size_t k) const {
  Vector column(size_);
  column[k] = 1;
  for (std::size_t i = k; i < rows_.size(); ++i) column[i] = rows_[i][k];
  return column;
}

Vector Cholesky::correlated_normals(Random& random) const {
  Vector z(size_);
  for (double& x : z) x = random.normal();
  return times(std::move(z));
}

Vector Cholesky::times(Vector z) const {
  for (std::size_t i = rows_.size(); i-- > 0;) {
    double sum = 0;
    for (std::size_t k = 0; k <= i; ++k) sum += rows_[i][k] * z[k];
    z[i] = sum;
  }
  return z;
}

Vector Cholesky::solve(Vector x) const {
  for (std::size_t i = 0; i < rows_.size(); ++i) {
    for (std::size_t k = 0; k < i; ++k) x[i] -= rows_[i][k] * x[k];
    x[i] = rows_[i][i] > 0 ? x[i] / rows_[i][i] : 0;
  }
  return x;
}

std::vector<Level> Copula::sample(Random& random) const {
  std::vector<Level> levels;
  if (archimedean) {
    for (const double u : archimedean->sample(factor.size(), random))
      levels.push_back({std::max(std::min(u, 1 - u), 1e-17), u < 0.5 ? Side::Below : Side::Above});
    return levels;
  }
  const double stretch = df ? std::sqrt(*df / 2 / random.gamma(*df / 2)) : 1;
  for (const double z : factor.correlated_normals(random)) {
    const Side side = z < 0 ? Side::Below : Side::Above;
    levels.push_back({df ? student_tail(*df, z * stretch, side) : normal_tail(z, side), side});
  }
  return levels;
}

// For the t copula, r = (6/pi) E[asin(rho W0 / sqrt((W0 + W1)(W0 + W2)))], each W being 1/chi-squared(df).
double parameter_for_spearman(double spearman, std::optional<double> df) {
  if (std::abs(spearman) == 1 || spearman == 0) return spearman;
  double rho = 2 * std::sin(std::numbers::pi * spearman / 6);
  if (!df) return rho;

  // The trapezoid rule over a normal score, which is mapped to W.
  constexpr double kSpacing = 1.0 / 3;
  Vector w, weight;
  for (int i = -16; i <= 16; ++i) {
    const double z = i * kSpacing;
    w.push_back(1 / std::max(gamma_quantile(*df / 2, normal_tail(z, Side::Below), Side::Below), 1e-150));
    weight.push_back(kSpacing * std::exp(-z * z / 2) / std::sqrt(2 * std::numbers::pi));
  }
  for (int iteration = 0; iteration < 20; ++iteration) {  // Newton's method
    double mean = 0, slope = 0;
    for (std::size_t i = 0; i < w.size(); ++i) {
      for (std::size_t j = 0; j < w.size(); ++j) {
        for (std::size_t k = 0; k < w.size(); ++k) {
          const double share = w[i] / std::sqrt((w[i] + w[j]) * (w[i] + w[k]));
          const double sine = std::clamp(rho * share, -1 + 1e-15, 1 - 1e-15);
          mean += weight[i] * weight[j] * weight[k] * std::asin(sine);
          slope += weight[i] * weight[j] * weight[k] * share / std::sqrt(1 - sine * sine);
        }
      }
    }
    const double change = (std::numbers::pi * spearman / 6 - mean) / slope;
    rho = std::clamp(rho + change, -1.0, 1.0);
    if (std::abs(change) < 1e-7) break;
  }
  return rho;
}

}  // namespace mcsim::reference
