#include "validation/reference/archimedean.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace mcsim::reference {
namespace {

/// Debye's integral is taken by the midpoint rule.
double tau_of_frank(double theta) {
  constexpr int kPoints = 4000;
  const double step = std::min(theta, 40.0) / kPoints;
  double integral = 0;
  for (int i = 0; i < kPoints; ++i) integral += step * (i + 0.5) * step / std::expm1((i + 0.5) * step);
  return 1 - 4 / theta * (1 - integral / theta);
}

}  // namespace

Archimedean::Archimedean(CopulaFamily family, double tau) : family_(family) {
  if (family == CopulaFamily::Clayton) theta_ = 2 * tau / (1 - tau);
  if (family == CopulaFamily::Gumbel) theta_ = 1 / (1 - tau);
  if (family != CopulaFamily::Frank) return;
  double low = 0, high = 1000;
  while (high - low > 1e-6) (tau_of_frank((low + high) / 2) < std::abs(tau) ? low : high) = (low + high) / 2;
  theta_ = std::copysign(high, tau);
}

double Archimedean::conditional(double u, double v) const {
  const long double t = theta_;
  if (family_ == CopulaFamily::Clayton) {
    const long double base = 1 + std::pow(u, t) * (std::pow(v, -t) - 1);
    return base > 0 ? static_cast<double>(std::pow(base, -1 - 1 / t)) : 0;
  }
  if (family_ == CopulaFamily::Frank)
    return static_cast<double>(1 / (1 + std::exp(t * (u - v)) * std::expm1(-t * (1 - v)) / std::expm1(-t * v)));
  const long double x = std::max(-std::log(u), 1e-17);
  const long double norm = std::pow(std::pow(x, t) + std::pow(std::abs(std::log(v)), t), 1 / t);
  return static_cast<double>(std::exp(x - norm) * std::pow(x / norm, t - 1));
}

Vector Archimedean::sample(std::size_t size, Random& random) const {
  if (size == 2) {
    const double u = random.uniform(), w = random.uniform();
    double low = 0, high = 1;
    while (high - low > 1e-10) (conditional(u, (low + high) / 2) < w ? low : high) = (low + high) / 2;
    return {u, (low + high) / 2};
  }
  const long double t = theta_, w = random.uniform(), e = random.exponential();
  long double shared = 0;
  if (family_ == CopulaFamily::Clayton) {
    shared = random.gamma(static_cast<double>(1 + 1 / t)) * std::pow(w, t);
  } else if (family_ == CopulaFamily::Gumbel) {
    const long double angle = std::numbers::pi * w;
    shared = std::sin(angle / t) / std::pow(std::sin(angle), t) * std::pow(std::sin(angle - angle / t) / e, t - 1);
  } else {
    shared = std::floor(1 - e / std::log1p(-std::exp(-t * w)));
  }
  Vector members(size);
  for (double& u : members) {
    const long double s = random.exponential() / shared;
    u = static_cast<double>(family_ == CopulaFamily::Clayton  ? std::pow(1 + s, -1 / t)
                            : family_ == CopulaFamily::Gumbel ? std::exp(-std::pow(s, 1 / t))
                                                              : -std::log(std::exp(-t - s) - std::expm1(-s)) / t);
  }
  return members;
}

}  // namespace mcsim::reference
