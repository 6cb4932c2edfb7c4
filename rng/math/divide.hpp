// Division by a number whose reciprocal is at hand. With r = 1 / d and q = x r, both rounded, q + (x - q d) r rounds to
// the same double as x / d, if nothing overflows or underflows (Markstein 1990; Brisebarre, Muller and Raina 2004).
#pragma once

#include "rng/math/wide.hpp"

namespace mcsim::rng::inline MCSIM_ISA {

/// The `inverse` below is 1 / d for a d whose size lies between this and its reciprocal, and a NaN for any other.
inline constexpr double kLargestInverted = 0x1p400;

namespace math {

template <class F>
MCSIM_INLINE auto is_modest(F quotient) {
  return is_within(real(bits(quotient) & ~kSignBit), 0x1p-500, 0x1p500);
}

template <class F>
MCSIM_INLINE F corrected_quotient(F x, F d, F inverse) {
  const F quotient = x * inverse;
  return fma(fma(-quotient, d, x), inverse, quotient);
}

MCSIM_CALLED double divide_rare(double x, double d, double inverse) {
  return x == 0 && x * inverse == 0 ? x * inverse : x / d;
}

}  // namespace math

template <class F>
MCSIM_INLINE auto divide_by_is_ordinary(F x, F /*d*/, F inverse) {
  return math::is_modest(x * inverse) | ((x == 0) & (x * inverse == 0));
}

template <class F>
MCSIM_INLINE F divide_by_core(F x, F d, F inverse) {
  return x == 0 ? x * inverse : math::corrected_quotient(x, d, inverse);  // the correction would lose a zero's sign
}

/// x / d, to the bit.
MCSIM_INLINE double divide_by(double x, double d, double inverse) {
  double quotient = math::corrected_quotient(x, d, inverse);
  if (__builtin_expect(!math::is_modest(x * inverse), 0)) quotient = math::divide_rare(x, d, inverse);
  return quotient;
}

}  // namespace mcsim::rng::inline MCSIM_ISA
