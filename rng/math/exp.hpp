// exp and expm1. With k the whole number nearest to x / ln 2, e^x = 2^k e^r and |r| <= ln 2 / 2.
#pragma once

#include "rng/math/coefficients.hpp"
#include "rng/math/wide.hpp"

namespace mcsim::rng::inline MCSIM_ISA {
namespace math {

/// k + kRounder.
template <class F>
MCSIM_INLINE F exp_shift(F x) {
  return scale_add(x, kLog2E, splat<F>(kRounder));
}

template <class F>
MCSIM_INLINE F exp_polynomial(F r) {
  const F one = splat<F>(1);
  return fma(fma(horner(r, kExp), r, one), r, one);
}

/// e^r.
template <class F>
MCSIM_INLINE F exp_reduced(F x, F shift) {
  const F k = shift - kRounder;
  return exp_polynomial(scale_add(k, -kLn2[1], scale_add(k, -kLn2[0], x)));
}

/// e^r within 2^-55, for an argument with a low part.
template <class F>
MCSIM_INLINE Wide<F> exp_reduced(Wide<F> x, F shift) {
  const F k = shift - kRounder;
  const Wide<F> r = exact_sum(scale_add(k, -kLn2[0], x.hi), scale_add(k, -kLn2[1], x.lo));
  const Wide<F> linear = ordered_sum(splat<F>(1), r.hi);
  return {linear.hi, fma(r.hi * r.hi, horner(r.hi, kExpm1), fma(r.lo, linear.hi, linear.lo))};
}

/// factor e^r.
template <class F>
MCSIM_INLINE F exp_reduced_times(Wide<F> x, F shift, Wide<F> factor) {
  const Wide<F> reduced = exp_reduced(x, shift);
  return narrow(times(ordered_sum(reduced.hi, reduced.lo), factor));
}

/// 2^k y, where that is a normal number.
template <class F>
MCSIM_INLINE F shifted(F y, F shift) {
  return real(bits(y) + (bits(shift) << 52));
}

#ifdef __CUDACC__
/// The same, without a carry from the low word.
MCSIM_INLINE double shifted(double y, double shift) {
  return __hiloint2double(static_cast<int>(high_word(y) + (static_cast<u32>(bits(shift)) << 20)), __double2loint(y));
}
#endif

/// 2^k y for |k| < 2000, rounded once if it is subnormal.
MCSIM_INLINE double shifted_far(double y, double shift) {
  const int k = static_cast<int>(bits(shift));
  return y * power_of_two(k / 2) * power_of_two(k - k / 2);
}

/// factor e^x, with overflow and underflow, for a factor between 2^-100 and 2^100 and an x that is not NaN.
MCSIM_CALLED double exp_times(Wide<double> x, Wide<double> factor) {
  if (!is_smaller(x.hi, 1024)) return x.hi < 0 ? 0 : infinity();
  const double shift = exp_shift(x.hi);
  return shifted_far(exp_reduced_times(x, shift, factor), shift);
}

MCSIM_CALLED double exp_rare(double x) {
  if (!is_smaller(x, 1024)) return x < 0 ? 0 : x + infinity();
  const double shift = exp_shift(x);
  return shifted_far(exp_reduced(x, shift), shift);
}

/// e^x - 1 for |x| < 708.
template <class F>
MCSIM_INLINE Wide<F> expm1_wide(F x) {
  const F shift = exp_shift(x);
  const Wide<F> reduced = exp_reduced(Wide<F>{x, F{}}, shift);
  const F scale = shifted(splat<F>(1), shift);
  const Wide<F> lead = exact_sum(reduced.hi * scale, splat<F>(-1));
  return {lead.hi, fma(reduced.lo, scale, lead.lo)};
}

}  // namespace math

template <class F>
MCSIM_INLINE auto exp_is_ordinary(F x) {
  return math::is_smaller(x, 708);
}

/// 15 floating-point operations.
template <class F>
MCSIM_INLINE F exp_core(F x) {
  const F shift = math::exp_shift(x);
  return math::shifted(math::exp_reduced(x, shift), shift);
}

/// For such an x, k is 0 and r is x, so exp_of_small() gives the bits of exp() in 11 operations.
MCSIM_INLINE bool exp_is_small(double x) { return math::is_smaller(x, 0.34375); }
MCSIM_INLINE double exp_of_small(double x) { return math::exp_polynomial(x); }

/// Bound 1 ULP. Worst seen: 0.911 at -0x1.d711fbb3e1f96p+4.
MCSIM_INLINE double exp(double x) { return exp_is_ordinary(x) ? exp_core(x) : math::exp_rare(x); }

template <class F>
MCSIM_INLINE auto expm1_is_ordinary(F x) {
  return exp_is_ordinary(x);
}

template <class F>
MCSIM_INLINE F expm1_core(F x) {
  return math::times_sign(abs(narrow(math::expm1_wide(x))), x);  // keeps the sign of a zero
}

/// Bound 1 ULP. Worst seen: 0.873 at 0x1.8589aab4ed732p-2.
MCSIM_CALLED double expm1(double x) { return expm1_is_ordinary(x) ? expm1_core(x) : math::exp_rare(x) - 1; }

}  // namespace mcsim::rng::inline MCSIM_ISA
