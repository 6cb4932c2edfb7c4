// asin, acos, atan and atan2, each as the angle of a point in the plane.
#pragma once

#include "rng/math/roots.hpp"

namespace mcsim::rng::inline MCSIM_ISA {
namespace math {

/// The angle of (x, y), or of (-x, y) if `mirrored`, for x, y >= 0. The point is first turned by a multiple of pi/4 to
/// within pi/8 of the axis.
MCSIM_CALLED double angle_of(Wide<double> x, Wide<double> y, bool mirrored) {
  constexpr double kTanEighthPi = 0.4142135623730951;
  double turned = 0;  // in units of pi/2
  Wide<double> rise = y;
  Wide<double> run = x;
  if (x.hi < kTanEighthPi * y.hi) {
    turned = 1;
    rise = negated(x);
    run = y;
  } else if (y.hi > kTanEighthPi * x.hi) {
    turned = 0.5;
    rise = plus(y, negated(x));
    run = plus(y, x);
  }
  const Wide<double> t = over(mirrored ? negated(rise) : rise, run);
  const double z = t.hi * t.hi;
  const Wide<double> rest = {t.hi, fma(t.hi * z, horner(z, kAtan), fma(-z, t.lo, t.lo))};
  return narrow(plus(times(Wide<double>{kHalfPi[0], kHalfPi[1]}, mirrored ? 2 - turned : turned), rest));
}

/// sqrt(1 - x^2).
MCSIM_INLINE Wide<double> other_leg(double x) { return square_root(times(exact_sum(1.0, x), exact_sum(1.0, -x))); }

}  // namespace math

/// Bound 1 ULP. Worst seen: 0.645 at (0x1.9faddafc94f3dp-1016, 0x1.e600ac8639843p-1015).
MCSIM_CALLED double atan2(double y, double x) {
  using namespace math;
  if (is_nan(x) || is_nan(y)) return not_a_number();
  if (abs(y) * 0x1p60 < x) return y / x;
  double run = abs(x);
  double rise = abs(y);
  if (run == infinity() || rise == infinity()) {
    run = run == infinity() ? 1 : 0;
    rise = rise == infinity() ? 1 : 0;
  }
  if (rise == 0) run = 1;
  const double scale = taming_factor(run + rise);
  return times_sign(angle_of({run * scale, 0}, {rise * scale, 0}, (bits(x) & kSignBit) != 0), y);
}

/// Bound 1 ULP. Worst seen: 0.636 at -0x1.a91553f6f8949p-2.
MCSIM_INLINE double atan(double x) { return atan2(x, 1); }

/// Bound 1 ULP. Worst seen: 0.659 at -0x1.9015db41a6742p-2.
MCSIM_CALLED double asin(double x) {
  return abs(x) <= 1 ? math::times_sign(math::angle_of(math::other_leg(x), {abs(x), 0}, false), x) : not_a_number();
}

/// Bound 1 ULP. Worst seen: 0.636 at 0x1.d985068bc7ea6p-1.
MCSIM_CALLED double acos(double x) {
  return abs(x) <= 1 ? math::angle_of({abs(x), 0}, math::other_leg(x), x < 0) : not_a_number();
}

}  // namespace mcsim::rng::inline MCSIM_ISA
