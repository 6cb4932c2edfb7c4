// The regularised incomplete beta function and its inverse, and the laws that rest on it: Student's t, the binomial
// and the negative binomial.
#pragma once

#include "rng/laws/near_normal.hpp"

namespace mcsim::rng::inline MCSIM_ISA {
namespace laws {

/// For a <= 2, x <= 1/2, b x <= 2: I = x^a / (a B(a, b)) (1 + a sum (1 - b)_n x^n / (n! (a + n))), from DLMF 8.17.7.
MCSIM_INLINE double log_beta_lower(double x, double a, double b) {
  double term = 1;
  double sum = 0;
  for (int n = 1; n < kMaxTerms && abs(term) > kNegligible; ++n) {
    term *= (n - b) * x / n;
    sum += term / (a + n);
  }
  return a * log(x) + log_rising(b, a) - log_rising(1, a) + log1p(a * sum);
}

/// x^a y^b / (B(a, b) I), for excess = a - (a + b) x >= 0. In this form nothing cancels when x is near 1
/// (DiDonato and Morris, "Significant digit computation of the incomplete beta function ratios", 1992).
MCSIM_CALLED double beta_fraction(double x, double y, double a, double b, double excess) {
  const auto numerator = [=](double n) {
    const double before = a + (2 * n - 1);
    return (a + (n - 1)) / before * ((a + b + (n - 1)) * x / before) * (n * (b - n) * x);
  };
  const auto denominator = [=](double n) {
    return n + n * ((b - n) * x) / (a + (2 * n - 1)) + (a + n) / (a + (2 * n + 1)) * (excess + 1 + n * (1 + y));
  };
  ContinuedFraction fraction(a / (a + 1) * (excess + 1), numerator(1), denominator(1));
  for (int n = 2; n < kMaxTerms && fraction.add(numerator(n), denominator(n));) ++n;
  return fraction.value();
}

/// For 0 < x <= y = 1 - x. The slope is against the log of the odds x / y.
MCSIM_CALLED Tails beta_tails_below_half(double x, double y, double a, double b) {
  const double total = a + b;
  const double size = a * (b / total);
  const double excess = fma(-b, x, fma(-a, x, a));
  const double drop = deviance(a, total * x, excess) + deviance(b, total * y, -excess);
  const double slope = exp(stirling_error(total) - stirling_error(a) - stirling_error(b) - drop) * sqrt(size / kTwoPi);
  if (is_near_normal(size, drop)) return near_normal_tails(size, a / total, drop, excess < 0, slope);
  if (a <= 2 && b * x <= 2) return from_log_lower(log_beta_lower(x, a, b), slope);
  if (slope == 0) return from_lower(excess > 0 ? 0 : 1, 0);
  if (excess >= 0) return from_lower(slope / beta_fraction(x, y, a, b, excess), slope);
  return mirrored(from_lower(slope / beta_fraction(y, x, b, a, -excess), slope));
}

MCSIM_CALLED Tails beta_tails(double x, double y, double a, double b) {
  if (is_nan(x + y) || !(a > 0 && b > 0 && a + b < infinity())) return no_tails();
  if (x <= 0 || y <= 0) return from_lower(x <= 0 ? 0 : 1, 0);
  return x <= y ? beta_tails_below_half(x, y, a, b) : mirrored(beta_tails_below_half(y, x, b, a));
}

MCSIM_INLINE Tails beta_tails_at_odds(double odds, double a, double b) {
  return beta_tails(odds / (1 + odds), 1 / (1 + odds), a, b);
}

/// Of |T| at t >= 0: T^2 / df is the odds of a beta(1/2, df / 2).
MCSIM_CALLED Tails student_size_tails(double t, double df) {
  df = min(df, 1e30);                   // the normal law, to the last bit
  const double far = 1e100 * sqrt(df);  // from here the tail is a power, and the odds may overflow
  const double near = min(t, far);
  const Tails at = beta_tails_at_odds(near * near / df, 0.5, 0.5 * df);
  if (!(t > far)) return {at.lower, at.upper, 2 * at.slope};
  const double upper = at.upper * exp(df * (log(far) - log(t)));
  return {1 - upper, upper, df * upper};
}

}  // namespace laws

/// y = 1 - x is given too. The survival function is beta_cdf(y, x, b, a).
MCSIM_INLINE double beta_cdf(double x, double y, double a, double b) { return laws::beta_tails(x, y, a, b).lower; }

MCSIM_CALLED double beta_quantile(double p, double q, double a, double b) {
  using namespace laws;
  if (!are_tails(p, q) || !is_positive(a) || !is_positive(b)) return not_a_number();
  // The log of the odds is near normal; these are the first terms of its variance and skewness.
  const double z = normal_score(p, q);
  const double shift = z * sqrt(1 / a + 1 / b) + (1 / b - 1 / a) * (z * z + 2) / 6;
  const auto tails = [=](double odds) { return beta_tails_at_odds(odds, a, b); };
  const double odds = continuous_quantile(tails, p, q, a / b * exp(min(max(shift, -20.0), 20.0)));
  return odds < 1 ? odds / (1 + odds) : 1 - 1 / (1 + odds);
}

MCSIM_CALLED double student_t_cdf(double t, double df) {
  const double beyond = 0.5 * laws::student_size_tails(abs(t), df).upper;
  return t < 0 ? beyond : 1 - beyond;
}

MCSIM_CALLED double student_t_quantile(double p, double q, double df) {
  using namespace laws;
  if (!are_tails(p, q) || !(df > 0)) return not_a_number();
  const double beyond = 2 * min(p, q);
  if (beyond >= 1) return 0;
  const double z = abs(normal_score(p, q));
  const auto tails = [=](double t) { return student_size_tails(t, df); };
  const double size = continuous_quantile(tails, 1 - beyond, beyond, z + z * (z * z + 1) / (4 * df));
  return p < q ? -size : size;
}

MCSIM_CALLED double binomial_quantile(double p, double q, double n, double chance) {
  using namespace laws;
  if (!are_tails(p, q) || !(n >= 0 && n < infinity() && chance >= 0 && chance <= 1)) return not_a_number();
  const auto tails = [=](double k) { return beta_tails(1 - chance, chance, n - k, k + 1); };
  return count_quantile(tails, p, q, n * chance, sqrt(n * chance * (1 - chance)), 1 - 2 * chance, n);
}

/// Failures before n successes, where a failure has these odds.
MCSIM_CALLED double negative_binomial_quantile(double p, double q, double n, double odds) {
  using namespace laws;
  if (!are_tails(p, q) || !is_positive(n) || !(odds >= 0 && odds < infinity())) return not_a_number();
  const auto tails = [=](double k) { return mirrored(beta_tails_at_odds(odds, k + 1, n)); };
  return count_quantile(tails, p, q, n * odds, sqrt(n * odds) * sqrt(1 + odds), 1 + 2 * odds, infinity());
}

}  // namespace mcsim::rng::inline MCSIM_ISA
