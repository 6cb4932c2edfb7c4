// sinh, cosh and tanh, from m = e^|x| - 1 in two doubles. From |x| = 32 on, e^-|x| no longer counts.
#pragma once

#include "rng/math/exp.hpp"

namespace mcsim::rng::inline MCSIM_ISA {
namespace math {

MCSIM_INLINE Wide<double> growth(double x) {
  const Wide<double> m = expm1_wide(abs(x));
  return ordered_sum(m.hi, m.lo);
}

}  // namespace math

/// (m + m / (m + 1)) / 2.
/// Bound 1 ULP. Worst seen: 0.761 at -0x1.685f362d2d686p-2.
MCSIM_CALLED double sinh(double x) {
  using namespace math;
  if (is_smaller(x, 0x1p-27) || is_nan(x)) return x;
  if (!is_smaller(x, 32)) return times_sign(exp_times({abs(x), 0}, {0.5, 0}), x);
  const Wide<double> m = growth(x);
  return times_sign(0.5 * narrow(plus(m, over(m, plus(m, {1, 0})))), x);
}

/// Bound 1 ULP. Worst seen: 0.594 at -0x1.28d192e65f4d9p+5.
MCSIM_CALLED double cosh(double x) {
  using namespace math;
  if (!is_smaller(x, 32)) return is_nan(x) ? x : exp_times({abs(x), 0}, {0.5, 0});
  const Wide<double> e = plus(growth(x), {1, 0});
  return 0.5 * narrow(plus(e, over({1, 0}, e)));
}

/// m / (m + 2), with m taken at 2 x.
/// Bound 1 ULP. Worst seen: 0.769 at 0x1.0121e1f7ac01dp-3.
MCSIM_CALLED double tanh(double x) {
  using namespace math;
  if (is_smaller(x, 0x1p-27) || is_nan(x)) return x;
  if (!is_smaller(x, 32)) return times_sign(1.0, x);
  const Wide<double> m = growth(x + x);
  return times_sign(narrow(over(m, plus(m, {2, 0}))), x);
}

}  // namespace mcsim::rng::inline MCSIM_ISA
