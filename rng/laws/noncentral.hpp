// The gamma law whose shape is a + N, for a Poisson count N. Twice it is the noncentral chi-squared law with
// df = 2 a and nc = 2 E[N].
#pragma once

#include "rng/laws/gamma.hpp"

namespace mcsim::rng::inline MCSIM_ISA {
namespace laws {

/// One tail as the sum over N, outwards from about its largest term. The terms lie on a smooth bell, so where that is
/// wide every stride-th one gives the same sum (the trapezoidal rule), and some 50 terms do for any mean.
MCSIM_CALLED Tails noncentral_sum(double x, double a, double mean, bool upper) {
  const double root = sqrt(mean) * sqrt(x);
  const double peak = root == 0 ? 0 : floor(root * (root / (0.5 * a + hypot(0.5 * a, root))));
  const double width = peak == 0 ? 0 : sqrt(peak / (1 + peak / (a + peak)));
  const double stride = max(1.0, floor(0.5 * width - 0.25));
  double sum = 0;
  double slope = 0;
  for (int side = 0; side < 2; ++side) {
    for (int i = side; i < kMaxTerms; ++i) {
      const double offset = (side == 0 ? i : -i) * stride;
      const double n = peak + offset;
      if (n < 0) break;
      const double weight = stride * poisson_mass(n, mean, peak - mean + offset).value();
      const Tails part = gamma_tails(x, a + n);
      const double term = weight * (upper ? part.upper : part.lower);
      sum += term;
      slope += weight * part.slope;
      if (i > 0 && !(term > kNegligible * sum)) break;
    }
  }
  return upper ? mirrored(from_lower(sum, slope)) : from_lower(sum, slope);
}

MCSIM_CALLED Tails noncentral_tails(double x, double a, double mean) {
  if (is_nan(x) || !(a >= 0 && mean >= 0 && a + mean < infinity())) return no_tails();
  if (mean == 0 || x < 0 || x == infinity()) return gamma_tails(x, a);
  if (mean > 1e30) return from_lower(x < a + mean ? 0 : 1, 0);  // as narrow as the gaps between doubles
  const Tails tails = noncentral_sum(x, a, mean, x >= a + mean);
  return x < a + mean && tails.lower > 0.9 ? noncentral_sum(x, a, mean, true) : tails;
}

}  // namespace laws

MCSIM_INLINE double noncentral_gamma_cdf(double x, double a, double mean) {
  return laws::noncentral_tails(x, a, mean).lower;
}

MCSIM_INLINE double noncentral_gamma_survival(double x, double a, double mean) {
  return laws::noncentral_tails(x, a, mean).upper;
}

MCSIM_CALLED double noncentral_gamma_quantile(double p, double q, double a, double mean) {
  using namespace laws;
  if (!are_tails(p, q) || !(a >= 0 && mean >= 0 && a + mean < infinity())) return not_a_number();
  if (a == 0 && (p < q ? p <= exp(-mean) : q >= -expm1(-mean))) return 0;
  const double scale = 1 + mean / (a + mean);  // of the gamma law with the same two moments (Patnaik 1949)
  const auto tails = [=](double x) { return noncentral_tails(x, a, mean); };
  return continuous_quantile(tails, p, q, scale * gamma_guess(p, q, (a + mean) / scale));
}

}  // namespace mcsim::rng::inline MCSIM_ISA
