// The regularised incomplete gamma function and its inverse, and the Poisson quantile.
#pragma once

#include "rng/laws/near_normal.hpp"

namespace mcsim::rng::inline MCSIM_ISA {
namespace laws {

/// For a, x <= 2: P = x^a / Gamma(a + 1) (1 + a sum (-x)^n / (n! (a + n))), whose log also gives Q for a tiny a.
MCSIM_INLINE double log_gamma_lower(double x, double a) {
  double term = 1;
  double sum = 0;
  for (int n = 1; n < kMaxTerms && abs(term) > kNegligible; ++n) {
    term *= -x / n;
    sum += term / (a + n);
  }
  return a * log(x) - log_rising(1, a) + log1p(a * sum);
}

/// Of the gamma law with shape a >= 0 and scale 1.
MCSIM_CALLED Tails gamma_tails(double x, double a) {
  if (is_nan(x) || !(a >= 0 && a < infinity())) return no_tails();
  if (x == infinity() || (a == 0 && x >= 0)) return from_lower(1, 0);
  if (x <= 0) return from_lower(0, 0);
  const double drop = deviance(a, x, a - x);
  const double slope = exp(-stirling_error(a) - drop) * sqrt(a / kTwoPi);
  if (is_near_normal(a, drop)) return near_normal_tails(a, 0, drop, x > a, slope);
  if (a <= 2 && x <= 2) return from_log_lower(log_gamma_lower(x, a), slope);
  if (slope == 0) return from_lower(x < a ? 0 : 1, 0);
  if (x < a + 1) {  // DLMF 8.7.1
    double term = 1;
    double sum = 1;
    for (int n = 1; n < kMaxTerms && term > kNegligible * sum; ++n) {
      term *= x / (a + n);
      sum += term;
    }
    return from_lower(slope / a * sum, slope);
  }
  ContinuedFraction legendre(x - a + 1, a - 1, x - a + 3);
  for (int n = 2; n < kMaxTerms && legendre.add(n * (a - n), x - a + (2 * n + 1));) ++n;
  return mirrored(from_lower(slope / legendre.value(), slope));
}

/// The cube of a normal (Wilson and Hilferty 1931), or where that fails the root of the lower tail's first term.
MCSIM_CALLED double gamma_guess(double p, double q, double a) {
  const double root = 1 - 1 / (9 * a) + normal_score(p, q) / (3 * sqrt(a));
  const double cube = a * root * root * root;
  return a > 1 && root > 0.7 ? cube : max(a > 0.05 ? cube : 0, exp((lgamma(a + 1) - log1p(q / p)) / a));
}

}  // namespace laws

MCSIM_INLINE double gamma_cdf(double x, double shape) { return laws::gamma_tails(x, shape).lower; }
MCSIM_INLINE double gamma_survival(double x, double shape) { return laws::gamma_tails(x, shape).upper; }

/// Like every quantile here it takes both tails, p + q = 1, and works from the smaller.
MCSIM_CALLED double gamma_quantile(double p, double q, double shape) {
  using namespace laws;
  if (!are_tails(p, q) || !is_positive(shape)) return not_a_number();
  return continuous_quantile([=](double x) { return gamma_tails(x, shape); }, p, q, gamma_guess(p, q, shape));
}

MCSIM_CALLED double poisson_quantile(double p, double q, double mean) {
  using namespace laws;
  if (!are_tails(p, q) || !(mean >= 0 && mean < infinity())) return not_a_number();
  const auto tails = [=](double k) { return mirrored(gamma_tails(mean, k + 1)); };
  return count_quantile(tails, p, q, mean, sqrt(mean), 1, infinity());
}

}  // namespace mcsim::rng::inline MCSIM_ISA
