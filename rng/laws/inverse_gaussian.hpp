// The inverse Gaussian law with mean 1.
#pragma once

#include "rng/laws/tails.hpp"

namespace mcsim::rng::inline MCSIM_ISA {
namespace laws {

/// The normal tail beyond x >= 0 over the density there.
MCSIM_CALLED double mills_ratio(double x) {
  if (x > 1e8) return 1 / x;
  return sqrt(kTwoPi / 4) * math::narrow(math::scaled_erfc(math::Wide<double>{x * sqrt(0.5), 0}));
}

/// With d = sqrt(shape / x) and c = d x, the survival function is pdf(c - d) (M(c - d) - M(c + d)) for Mills' ratio M.
MCSIM_CALLED Tails inverse_gaussian_tails(double x, double shape) {
  if (is_nan(x) || !is_positive(shape)) return no_tails();
  if (!is_positive(x)) return from_lower(x > 0 ? 1 : 0, 0);
  const double d = sqrt(shape) / sqrt(x);
  const double c = d * x;
  const double z = d * (x - 1);
  const double density = exp(-0.5 * z * z) / sqrt(kTwoPi);
  if (density == 0) return from_lower(z > 0 ? 1 : 0, 0);
  const double slope = density * d;
  if (d >= 0.01) {
    if (z < 0) return from_lower(density * (mills_ratio(-z) + mills_ratio(c + d)), slope);
    return mirrored(from_lower(density * (mills_ratio(z) - mills_ratio(c + d)), slope));
  }
  // The difference would cancel, so take its Taylor series. m[n] is (-1)^n times the n-th derivative of M at c.
  double m[6] = {mills_ratio(c)};
  m[1] = fma(-c, m[0], 1.0);
  for (int n = 1; n < 5; ++n) m[n + 1] = fma(-c, m[n], n * m[n - 1]);
  return mirrored(from_lower(2 * slope * (m[1] + d * d * (m[3] / 6 + d * d * m[5] / 120)), slope));
}

}  // namespace laws

MCSIM_INLINE double inverse_gaussian_cdf(double x, double shape) {
  return laws::inverse_gaussian_tails(x, shape).lower;
}

MCSIM_INLINE double inverse_gaussian_survival(double x, double shape) {
  return laws::inverse_gaussian_tails(x, shape).upper;
}

MCSIM_CALLED double inverse_gaussian_quantile(double p, double q, double shape) {
  using namespace laws;
  if (!are_tails(p, q) || !is_positive(shape)) return not_a_number();
  // Start where c - d is the normal score.
  const double z = normal_score(p, q) / (2 * sqrt(shape));
  const double root = abs(z) + hypot(z, 1.0);
  const auto tails = [=](double x) { return inverse_gaussian_tails(x, shape); };
  return continuous_quantile(tails, p, q, z < 0 ? 1 / (root * root) : root * root);
}

}  // namespace mcsim::rng::inline MCSIM_ISA
