// erf, erfc and the normal distribution function. A tail is e^(-x^2), with the square exact, times a smooth factor, so
// it keeps its relative accuracy until it underflows.
#pragma once

#include "rng/math/exp.hpp"
#include "rng/math/log.hpp"

namespace mcsim::rng::inline MCSIM_ISA {
namespace math {

/// e^(x^2) erfc x for x >= 0. Times 1 + 2 x it lies between 1 and 1.3, and is near a polynomial in x / (x + 4)
/// (Shepherd and Laframboise 1981).
template <class F>
MCSIM_INLINE Wide<F> scaled_erfc(Wide<F> x) {
  const F u = x.hi / (x.hi + 4.0);
  const F one = splat<F>(1);
  const Wide<F> divisor = exact_sum(one, x.hi + x.hi);
  return over(ordered_sum(one, u * horner(u - 0.5, kErfc)), Wide<F>{divisor.hi, scale_add(x.lo, 2, divisor.lo)});
}

/// The normal probability beyond |x| is e^exponent factor.
template <class F>
struct NormalTail {
  Wide<F> exponent, factor;
};

template <class F>
MCSIM_INLINE NormalTail<F> normal_tail(F x) {
  const Wide<F> twice = scaled_erfc(times(Wide<F>{splat<F>(kRootHalf[0]), splat<F>(kRootHalf[1])}, abs(x)));
  return {exact_product(x, -0.5 * x), {0.5 * twice.hi, 0.5 * twice.lo}};
}

MCSIM_CALLED double norm_cdf_rare(double x) {
  if (is_nan(x)) return x;
  if (x > 0) return 1;
  const NormalTail<double> tail = normal_tail(x);
  return exp_times(tail.exponent, tail.factor);
}

}  // namespace math

/// Bound 2 ULP. Worst seen: 1.454 at 0x1.9b8dfb9af24e2p+4.
MCSIM_CALLED double erfc(double x) {
  using namespace math;
  if (is_nan(x)) return x;
  const double tail = exp_times(exact_product(x, -x), scaled_erfc(Wide<double>{abs(x), 0}));
  return x < 0 ? 2 - tail : tail;
}

/// Bound 1.5 ULP. Worst seen: 1.092 at 0x1.fe3344438b0b7p-1.
MCSIM_CALLED double erf(double x) {
  return math::is_smaller(x, 1) ? fma(x, horner(x * x, math::kErf), x) : math::times_sign(1 - erfc(abs(x)), x);
}

template <class F>
MCSIM_INLINE auto norm_cdf_is_ordinary(F x) {
  return math::is_smaller(x, 37);
}

template <class F>
MCSIM_INLINE F norm_cdf_core(F x) {
  using namespace math;
  const NormalTail<F> tail = normal_tail(x);
  const F shift = exp_shift(tail.exponent.hi);
  const F beyond = shifted(exp_reduced_times(tail.exponent, shift, tail.factor), shift);
  return x < 0.0 ? beyond : 1.0 - beyond;
}

/// Bound 2 ULP. Worst seen: 1.483 at -0x1.28e442e7b1b98p+5.
MCSIM_CALLED double norm_cdf(double x) { return norm_cdf_is_ordinary(x) ? norm_cdf_core(x) : math::norm_cdf_rare(x); }

/// ln norm_cdf(x), finite long after norm_cdf has underflowed.
/// Bound 3 ULP. Worst seen: 2.082 at 0x1.28a7da76354bfp-2.
MCSIM_CALLED double log_norm_cdf(double x) {
  using namespace math;
  if (x > 0) return log1p(-norm_cdf(-x));
  if (!is_smaller(x, 0x1p60)) return -0.5 * x * x;
  const NormalTail<double> tail = normal_tail(x);
  return narrow(plus(tail.exponent, log_wide(tail.factor)));
}

}  // namespace mcsim::rng::inline MCSIM_ISA
