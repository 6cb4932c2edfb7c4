// What the math functions share: tests on bits, and numbers held as the sum of two doubles.
#pragma once

#include "rng/lanes.hpp"

namespace mcsim::rng::inline MCSIM_ISA::math {

constexpr u64 kSignBit = 1ULL << 63;
/// Adding this rounds a double to a whole number, which the low bits of the sum then hold.
constexpr double kRounder = 0x1.8p52;

MCSIM_INLINE u32 high_word(double x) { return static_cast<u32>(bits(x) >> 32); }

/// low <= x < high, for positive limits whose low words are zero. The GPU does this without its FP64 unit.
MCSIM_INLINE bool is_within(double x, double low, double high) {
  return high_word(x) - high_word(low) < high_word(high) - high_word(low);
}
/// |x| < limit, likewise.
MCSIM_INLINE bool is_smaller(double x, double limit) {
#ifdef __CUDACC__
  // As floats the words compare alike, and taking the size is free. The highest ones are NaNs.
  if (limit < 0x1p1000) return ::fabsf(__uint_as_float(high_word(x))) < __uint_as_float(high_word(limit));
#endif
  return (high_word(x) & 0x7fffffffU) < high_word(limit);
}

#ifndef __CUDACC__
MCSIM_INLINE auto is_within(Pack x, double low, double high) { return (x >= low) & (x < high); }
MCSIM_INLINE auto is_smaller(Pack x, double limit) { return abs(x) < limit; }
#endif

/// x, negated if `sign` has its sign bit set.
template <class F>
MCSIM_INLINE F times_sign(F x, F sign) {
  return real(bits(x) ^ (bits(sign) & kSignBit));
}

/// 2^k for -1022 <= k <= 1023.
MCSIM_INLINE double power_of_two(int k) { return real(static_cast<u64>(k + 1023) << 52); }

/// a b + c, for a constant b.
template <class F>
MCSIM_INLINE F scale_add(F a, double b, F c) {
  return fma(a, splat<F>(b), c);
}

/// The number hi + lo, with lo much the smaller (Dekker 1971).
template <class F>
struct Wide {
  F hi, lo;
};

template <class F>
MCSIM_INLINE F narrow(Wide<F> a) {
  return a.hi + a.lo;
}

template <class F>
MCSIM_INLINE Wide<F> negated(Wide<F> a) {
  return {-a.hi, -a.lo};
}

/// a + b exactly, if a is zero or has at least the exponent of b.
template <class F>
MCSIM_INLINE Wide<F> ordered_sum(F a, F b) {
  const F sum = a + b;
  return {sum, (a - sum) + b};
}

template <class F>
MCSIM_INLINE Wide<F> exact_sum(F a, F b) {
  const F sum = a + b;
  const F from_b = sum - a;
  return {sum, (a - (sum - from_b)) + (b - from_b)};
}

template <class F>
MCSIM_INLINE Wide<F> exact_product(F a, F b) {
  const F product = a * b;
  return {product, fma(a, b, -product)};
}

template <class F>
MCSIM_INLINE Wide<F> plus(Wide<F> a, Wide<F> b) {
  const Wide<F> sum = exact_sum(a.hi, b.hi);
  return {sum.hi, sum.lo + (a.lo + b.lo)};
}

template <class F>
MCSIM_INLINE Wide<F> times(Wide<F> a, F b) {
  const Wide<F> product = exact_product(a.hi, b);
  return {product.hi, fma(a.lo, b, product.lo)};
}

template <class F>
MCSIM_INLINE Wide<F> times(Wide<F> a, Wide<F> b) {
  const Wide<F> product = times(a, b.hi);
  return {product.hi, fma(a.hi, b.lo, product.lo)};
}

template <class F>
MCSIM_INLINE Wide<F> over(Wide<F> a, Wide<F> b) {
  const F inverse = 1.0 / b.hi;
  const F quotient = a.hi * inverse;
  return {quotient, fma(-quotient, b.lo, fma(-quotient, b.hi, a.hi) + a.lo) * inverse};
}

}  // namespace mcsim::rng::inline MCSIM_ISA::math
