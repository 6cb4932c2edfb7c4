// x^y = e^(y ln x), carried in two doubles. Where x^y is itself a double, the error before the last rounding is under
// 2^-54, so the result is exact.
#pragma once

#include "rng/math/exp.hpp"
#include "rng/math/log.hpp"

namespace mcsim::rng::inline MCSIM_ISA {
namespace math {

/// x^y for a base that is not negative, and no NaN.
MCSIM_INLINE double pow_unsigned(double x, double y) {
  if (x == 1) return 1;
  if (!has_finite_log(x)) return (x == 0) == (y > 0) ? 0 : infinity();
  return exp_times(times(log_wide(log_split_any(x)), y), {1, 0});
}

/// The special cases are those of C99, annex F.
MCSIM_CALLED double pow_rare(double x, double y) {
  if (y == 0 || x == 1) return 1;
  const bool whole = floor(y) == y;
  if (is_nan(x) || is_nan(y) || (has_finite_log(-x) && !whole)) return not_a_number();
  const bool odd = whole && 2 * floor(0.5 * y) != y;
  return times_sign(pow_unsigned(abs(x), y), odd ? x : 1.0);
}

}  // namespace math

/// x is positive and normal, and |y log2 x| is surely under 1000.
template <class F>
MCSIM_INLINE auto pow_is_ordinary(F x, F y) {
  return log_is_ordinary(x) && math::is_smaller((abs(math::log_split(x).k) + 0.5) * y, 1000);
}

template <class F>
MCSIM_INLINE F pow_core(F x, F y) {
  const math::Wide<F> exponent = times(math::log_wide(math::log_split(x)), y);
  const F shift = math::exp_shift(exponent.hi);
  return math::shifted(narrow(math::exp_reduced(exponent, shift)), shift);
}

/// Bound 1 ULP. Worst seen: 0.772 at (0x1.740ed2ae16dap-1, 0x1.156aadaef9637p+11).
MCSIM_CALLED double pow(double x, double y) { return pow_is_ordinary(x, y) ? pow_core(x, y) : math::pow_rare(x, y); }

}  // namespace mcsim::rng::inline MCSIM_ISA
