// ln |Gamma(x)|, with its terms in two doubles because they cancel near the zeros.
#pragma once

#include "rng/math/log.hpp"
#include "rng/math/trig.hpp"

namespace mcsim::rng::inline MCSIM_ISA {
namespace math {

/// For -1/2 < x < 8 but not 0. Gamma(x + 1) = x Gamma(x) moves the argument to 2 + t with |t| <= 1/2.
MCSIM_INLINE Wide<double> lgamma_small(double x) {
  const double nearest = round(x);
  const double t = x - nearest;
  Wide<double> product = {nearest < 2 ? abs(x) : 1, 0};
  if (nearest == 0) product = times(product, ordered_sum(1.0, x));
  for (int i = 2; i < nearest; ++i) product = times(product, t + i);
  const Wide<double> steps = log_wide(product);
  const Wide<double> slope = plus({kGammaSlope[0], kGammaSlope[1]}, exact_product(t, horner(t, kGammaNearTwo)));
  return plus(times(slope, t), nearest < 2 ? negated(steps) : steps);
}

/// For x >= 8, by Stirling's formula: (x - 1/2) (ln x - 1) + (ln(2 pi) - 1) / 2 + P(1 / x^2) / x.
MCSIM_INLINE Wide<double> lgamma_large(double x) {
  const Wide<double> lead = times(ordered_sum(x, -0.5), plus(log_wide(log_split(x)), {-1, 0}));
  if (lead.hi == infinity()) return {lead.hi, 0};
  const double y = 1 / x;
  return {lead.hi, lead.lo + fma(y, horner(y * y, kStirling), kStirlingConstant)};
}

MCSIM_CALLED Wide<double> lgamma_wide(double x) { return x < 8 ? lgamma_small(x) : lgamma_large(x); }

}  // namespace math

/// Exactly 0 at 1 and 2. From -1/2 down it uses |Gamma(x) Gamma(-x)| = pi / |x sin(pi x)|, and there a result under 1
/// in size is only as accurate as a result of 1.
/// Bound 2 ULP. Worst seen: 1.304 at 0x1.7e17f95857465p+0.
MCSIM_CALLED double lgamma(double x) {
  using namespace math;
  if (is_nan(x)) return x;
  if (x == infinity() || (x <= 0 && x == floor(x))) return infinity();
  if (x > -0.5) return narrow(lgamma_wide(x));
  const Wide<double> pi = {2 * kHalfPi[0], 2 * kHalfPi[1]};
  const Wide<double> arc = times(pi, abs(x - round(x)));
  Angle<double> angle = reduce_angle(arc.hi);
  angle.r = exact_sum(angle.r.hi, angle.r.lo + arc.lo);
  return narrow(plus(log_wide(over(pi, exact_product(-x, sin_of(angle, 0)))), negated(lgamma_wide(-x))));
}

}  // namespace mcsim::rng::inline MCSIM_ISA
