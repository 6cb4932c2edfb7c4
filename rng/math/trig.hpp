// sin, cos and tan, from |x| = quadrant pi/2 + r with |r| <= pi/4.
#pragma once

#include "rng/math/coefficients.hpp"
#include "rng/math/wide.hpp"

namespace mcsim::rng::inline MCSIM_ISA {
namespace math {

template <class F>
struct Angle {
  Wide<F> r;
  decltype(bits(F{})) quadrant;  // only the two low bits count
};

/// For 0 <= x < 2^20, where k times the second part of pi/2 is exact.
template <class F>
MCSIM_INLINE Angle<F> reduce_angle(F x) {
  const F shift = scale_add(x, kTwoOverPi, splat<F>(kRounder));
  const F k = shift - kRounder;
  const F first = scale_add(k, -kHalfPi[0], x);
  const F r = scale_add(k, -kHalfPi[1], first);
  return {{r, scale_add(k, -kHalfPi[2], scale_add(k, -kHalfPi[1], first - r))}, bits(shift)};
}

/// The high word of a b, for a < 2^63.
MCSIM_INLINE u64 high_product(u64 a, u64 b) {
  constexpr u64 kLow = 0xffffffff;
  const u64 cross = (a & kLow) * (b >> 32);
  const u64 middle = (a >> 32) * (b & kLow) + (cross & kLow) + ((a & kLow) * (b & kLow) >> 32);
  return (a >> 32) * (b >> 32) + (cross >> 32) + (middle >> 32);
}

/// For x >= 2^20 (Payne and Hanek 1983). With x = m 2^e, only 192 bits of 2/pi matter to x 2/pi modulo 4: earlier ones
/// add multiples of 4, and later ones under 2^-137. No double is within 2^-61 of a multiple of pi/2.
MCSIM_CALLED Angle<double> reduce_huge_angle(double x) {
  if (!is_smaller(x, infinity())) return {{not_a_number(), 0}, 0};
  const u64 m = (bits(x) & ((1ULL << 52) - 1)) | (1ULL << 52);
  const int skipped = static_cast<int>(bits(x) >> 52) - 1075 + 62;  // the table starts with 64 zero bits
  const int offset = skipped % 64;
  u64 window[3] = {};
  for (int i = 0; i < skipped / 64 + 3; ++i) {
    window[0] = window[1];
    window[1] = window[2];
    window[2] = (kTwoOverPiWords[i] << offset) | (kTwoOverPiWords[i + 1] >> 1 >> (63 - offset));
  }
  const u64 low = m * window[1] + high_product(m, window[2]);
  const u64 high = m * window[0] + high_product(m, window[1]) + (low < m * window[1] ? 1 : 0);
  const u64 quadrant = (high + (1ULL << 61)) >> 62;
  const i64 rest = static_cast<i64>(high - (quadrant << 62));  // in units of 2^-62 quadrants
  const Wide<double> fraction =
      plus(exact_sum(static_cast<double>(rest >> 32) * 0x1p-30, static_cast<u32>(rest) * 0x1p-62),
           exact_sum(static_cast<u32>(low >> 32) * 0x1p-94, static_cast<u32>(low) * 0x1p-126));
  const Wide<double> r = times(fraction, Wide<double>{kHalfPi[0], kHalfPi[1] + kHalfPi[2]});
  return {ordered_sum(r.hi, r.lo), quadrant};
}

/// The sine of the angle plus `turns` quarter turns.
template <class F>
MCSIM_INLINE F sin_of(Angle<F> angle, u64 turns) {
  const F r = angle.r.hi;
  const F z = r * r;
  const F sine = r + fma(r * z, horner(z, kSin), angle.r.lo);
  const F cosine = fma(z, fma(z, horner(z, kCos), splat<F>(-0.5)), splat<F>(1));
  const auto quadrant = angle.quadrant + turns;
  return times_sign((quadrant & 1) == 0 ? sine : cosine, real(quadrant << 62));
}

MCSIM_CALLED double sin_rare(double x, u64 turns) { return sin_of(reduce_huge_angle(abs(x)), turns); }

}  // namespace math

template <class F>
MCSIM_INLINE auto sin_is_ordinary(F x) {
  return math::is_smaller(x, 0x1p20);
}

template <class F>
MCSIM_INLINE F sin_core(F x) {
  return math::times_sign(math::sin_of(math::reduce_angle(abs(x)), 0), x);
}

/// Bound 1.5 ULP. Worst seen: 1.188 at 0x1.498c1733c4dp+95.
MCSIM_INLINE double sin(double x) { return sin_is_ordinary(x) ? sin_core(x) : math::sin_rare(x, x < 0 ? 2 : 0); }

template <class F>
MCSIM_INLINE auto cos_is_ordinary(F x) {
  return sin_is_ordinary(x);
}

template <class F>
MCSIM_INLINE F cos_core(F x) {
  return math::sin_of(math::reduce_angle(abs(x)), 1);
}

/// Bound 1.5 ULP. Worst seen: 1.191 at 0x1.0c4ab994094e8p+20.
MCSIM_INLINE double cos(double x) { return cos_is_ordinary(x) ? cos_core(x) : math::sin_rare(x, 1); }

/// cos(2 pi x) for |x| <= 1/2, in 11 operations: within 1e-15, and never beyond 1 in size. For random directions.
template <class F>
MCSIM_INLINE F cos_turns(F x) {
  const F t = math::scale_add(abs(x), -4, splat<F>(1));
  return t * horner(t * t, math::kQuarterSine);
}

/// Bound 1 ULP. Worst seen: 0.908 at 0x1.0b8f9a6735e5fp+20.
MCSIM_CALLED double tan(double x) {
  using namespace math;
  const Angle<double> angle = sin_is_ordinary(x) ? reduce_angle(abs(x)) : reduce_huge_angle(abs(x));
  const double r = angle.r.hi;
  const double z = r * r;
  const Wide<double> sine = ordered_sum(r, fma(r * z, horner(z, kSin), angle.r.lo * fma(z, -0.5, 1.0)));
  const Wide<double> half_square = exact_product(r, -0.5 * r);
  const Wide<double> cosine =
      plus(ordered_sum(1.0, half_square.hi), {z * z * horner(z, kCos), fma(-r, angle.r.lo, half_square.lo)});
  const bool even = (angle.quadrant & 1) == 0;
  return times_sign(narrow(over(even ? sine : negated(cosine), even ? cosine : sine)), x);
}

}  // namespace mcsim::rng::inline MCSIM_ISA
