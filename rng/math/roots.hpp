// cbrt and hypot. Each ends in a Newton step on an exact residual, so a result that is a double comes out exactly.
#pragma once

#include "rng/math/exp.hpp"
#include "rng/math/log.hpp"

namespace mcsim::rng::inline MCSIM_ISA {
namespace math {

MCSIM_INLINE Wide<double> square_root(Wide<double> a) {
  const double root = sqrt(a.hi);
  return {root, root == 0 ? 0 : (fma(-root, root, a.hi) + a.lo) / (root + root)};
}

/// A power of two that brings a positive x to where its square is far from overflow and underflow.
MCSIM_INLINE double taming_factor(double x) {
  if (x > 0x1p300) return 0x1p-600;
  return x < 0x1p-300 ? 0x1p750 : 1;
}

}  // namespace math

/// Bound 1 ULP. Worst seen: 0.500 at 0x1.6a29f062f9b56p-813.
MCSIM_CALLED double cbrt(double x) {
  using namespace math;
  if (!has_finite_log(abs(x))) return x;
  const bool small = is_smaller(x, 1);
  const double a = abs(x) * (small ? 0x1p300 : 0x1p-300);
  const double guess = exp_core(log_core(a) * (1.0 / 3));
  const Wide<double> square = exact_product(guess, guess);
  const double excess = fma(square.lo, guess, fma(square.hi, guess, -a));
  return times_sign((guess - excess / (3 * square.hi)) * (small ? 0x1p-100 : 0x1p100), x);
}

/// Bound 1 ULP. Worst seen: 0.750 at (0x0.10b111b4e117bp-1022, 0x0.917a27390100cp-1022).
MCSIM_CALLED double hypot(double x, double y) {
  using namespace math;
  if (abs(x) == infinity() || abs(y) == infinity()) return infinity();
  const double scale = taming_factor(abs(x) + abs(y));
  const double a = x * scale;
  const double b = y * scale;
  return narrow(square_root(plus(exact_product(a, a), exact_product(b, b)))) / scale;
}

}  // namespace mcsim::rng::inline MCSIM_ISA
