// Logarithms. With x = 2^k (1 + f) and s = f / (2 + f), ln x = k ln 2 + 2 atanh s and |s| < 0.172.
#pragma once

#include "rng/math/coefficients.hpp"
#include "rng/math/wide.hpp"

namespace mcsim::rng::inline MCSIM_ISA {
namespace math {

template <class F>
struct LogArgument {
  F k, f;
};

/// For a positive normal x. The fraction 1 + f lies between about sqrt(1/2) and sqrt(2).
template <class F>
MCSIM_INLINE LogArgument<F> log_split(F x) {
  constexpr u64 kLowest = 0x3fe6a09eULL << 32;
  const auto word = bits(x) + (bits(1.0) - kLowest);
  return {real((word >> 52) | bits(0x1p52)) - (0x1p52 + 1023), real((word & ((1ULL << 52) - 1)) + kLowest) - 1.0};
}

/// For any positive finite x.
MCSIM_INLINE LogArgument<double> log_split_any(double x) {
  const bool subnormal = is_smaller(x, 0x1p-1022);
  const LogArgument<double> split = log_split(subnormal ? x * 0x1p54 : x);
  return {subnormal ? split.k - 54 : split.k, split.f};
}

/// The logarithm plus a tiny `extra`. As 2 s = f - s f, the rounding of s touches only a small term.
template <class F>
MCSIM_INLINE F log_of(LogArgument<F> x, F extra) {
  const F s = x.f / (2.0 + x.f);
  const F z = s * s;
  const F tail = fma(s, fma(z, horner(z, kLog), -x.f), scale_add(x.k, kLn2[1], extra));
  return scale_add(x.k, kLn2[0], x.f + tail);
}

/// The logarithm within a relative 2^-63: 2 s + s^3 (2/3 + s^2 P(s^2)), with only P in plain doubles.
template <class F>
MCSIM_INLINE Wide<F> log_wide(LogArgument<F> x) {
  const F inverse = 1.0 / (2.0 + x.f);
  const F s = x.f * inverse;
  const F s_lo = fma(-s, x.f, scale_add(s, -2, x.f)) * inverse;
  const Wide<F> z = exact_product(s, s);
  const F p = horner(z.hi, kLogWide);
  const F factor = fma(z.hi, p, splat<F>(kTwoThirds[0]));
  const F factor_lo = fma(z.hi, p, kTwoThirds[0] - factor) + fma(z.lo, p, splat<F>(kTwoThirds[1]));
  const Wide<F> cubic = times(times(z, s), Wide<F>{factor, factor_lo});
  const Wide<F> linear = ordered_sum(x.k * kLn2[0], s + s);
  const Wide<F> sum = ordered_sum(linear.hi, cubic.hi);
  const F slope = scale_add(fma(z.hi, z.hi, z.hi), 2, splat<F>(2));  // of 2 atanh s
  return ordered_sum(sum.hi, scale_add(x.k, kLn2[1], fma(s_lo, slope, cubic.lo) + (linear.lo + sum.lo)));
}

/// For any positive finite x.
MCSIM_CALLED Wide<double> log_wide(Wide<double> x) {
  const Wide<double> y = log_wide(log_split_any(x.hi));
  return {y.hi, y.lo + x.lo / x.hi};
}

MCSIM_INLINE bool has_finite_log(double x) { return x > 0 && x < infinity(); }

MCSIM_CALLED double log_rare(double x) {
  if (has_finite_log(x)) return log_of(log_split_any(x), 0.0);
  if (x == 0) return -infinity();
  return x > 0 ? x : not_a_number();
}

/// factor ln x, rounded once, so that a whole result is exact.
MCSIM_CALLED double log_times(double x, Wide<double> factor) {
  return has_finite_log(x) ? narrow(times(log_wide(log_split_any(x)), factor)) : log_rare(x);
}

}  // namespace math

template <class F>
MCSIM_INLINE auto log_is_ordinary(F x) {
  return math::is_within(x, 0x1p-1022, infinity());
}

template <class F>
MCSIM_INLINE F log_core(F x) {
  return math::log_of(math::log_split(x), F{});
}

/// Bound 1 ULP. Worst seen: 0.906 at 0x1.48925eb0d6b45p+0.
MCSIM_INLINE double log(double x) { return log_is_ordinary(x) ? log_core(x) : math::log_rare(x); }

template <class F>
MCSIM_INLINE auto log1p_is_ordinary(F x) {
  return log_is_ordinary(1.0 + x);
}

/// Where k is 0, f is x itself. Elsewhere the part of x that 1 + x loses is added back.
template <class F>
MCSIM_INLINE F log1p_core(F x) {
  const math::Wide<F> sum = math::exact_sum(splat<F>(1), x);
  const math::LogArgument<F> split = math::log_split(sum.hi);
  const auto near_one = split.k == 0.0;
  const F y = math::log_of<F>({split.k, near_one ? x : split.f}, near_one ? F{} : sum.lo / sum.hi);
  return math::times_sign(abs(y), x);  // keeps the sign of a zero
}

/// Bound 1 ULP. Worst seen: 0.872 at 0x1.17c8d32289654p-2.
MCSIM_CALLED double log1p(double x) { return log1p_is_ordinary(x) ? log1p_core(x) : math::log_rare(1 + x); }

/// Bound 1 ULP. Worst seen: 0.500 at 0x1.d6dc8d06670ccp-741.
MCSIM_INLINE double log2(double x) { return math::log_times(x, {math::kInverseLn2[0], math::kInverseLn2[1]}); }

/// Bound 1 ULP. Worst seen: 0.500 at 0x1.736966d55b078p-826.
MCSIM_INLINE double log10(double x) { return math::log_times(x, {math::kInverseLn10[0], math::kInverseLn10[1]}); }

}  // namespace mcsim::rng::inline MCSIM_ISA
