// The simple operations of the language, for a double or a Pack. A condition is the number 1 or 0.
#pragma once

#include "rng/lanes.hpp"

namespace mcsim::rng::inline MCSIM_ISA {

/// A NaN on either side is the result. Of two equal values (the zeros), the first.
template <class F>
MCSIM_INLINE F min(F a, F b) {
  return ((b < a) | (b != b)) ? b : a;
}

template <class F>
MCSIM_INLINE F max(F a, F b) {
  return ((b > a) | (b != b)) ? b : a;
}

/// max(x, 0), with one comparison.
template <class F>
MCSIM_INLINE F pos(F x) {
  return x < 0 ? F{} : x;
}

template <class F>
MCSIM_INLINE F sign(F x) {
  return x > 0 ? splat<F>(1) : x < 0 ? splat<F>(-1) : x;
}

/// x if it is one of 0, 1, ..., size - 1, else 0: always safe to use, and different from x exactly when x is bad.
MCSIM_INLINE double safe_index(double x, double size) { return x > 0 && x < size && floor(x) == x ? x : 0; }

/// The whole part of x, brought in to the range from 0 to 2^30; 0 for a NaN.
MCSIM_INLINE int whole_part(double x) {
#ifdef __CUDACC__
  return ::min(::max(__double2int_rz(x), 0), 1 << 30);  // the conversion saturates, and makes a NaN 0 or negative
#else
  return x > 0 ? static_cast<int>(x < 0x1p30 ? x : 0x1p30) : 0;
#endif
}

/// How many of the sorted values are at most x; 0 for a NaN.
MCSIM_INLINE int count_at_most(const double* sorted, int size, double x) {
  int first = 0;
  for (; size > 1; size -= size / 2) first += sorted[first + size / 2 - 1] <= x ? size / 2 : 0;
  return first + (size == 1 && sorted[first] <= x ? 1 : 0);
}

/// The exact remainder of x / y for finite x >= 0 and y > 0, by long division with 49 bits a turn.
MCSIM_CALLED double exact_remainder(double x, double y) {
  while (x >= y) {
    double divisor = y;
    while (x >= divisor * 0x1p50) divisor *= 0x1p49;
    // The rounded quotient is right or one too large; either way what is left is a double.
    const double left = fma(-floor(x / divisor), divisor, x);
    x = left < 0 ? left + divisor : left;
  }
  return x;
}

/// Python's x % y, which has the sign of y. NaN where Python raises.
MCSIM_INLINE double modulo(double x, double y) {
  if (!(abs(x) < infinity() && abs(y) > 0)) return not_a_number();
  const double size = exact_remainder(abs(x), abs(y));
  if (size == 0) return y < 0 ? -0.0 : 0.0;
  const double left = x < 0 ? -size : size;
  return (x < 0) == (y < 0) ? left : left + y;
}

/// Python's x // y: the floor of the exact quotient, so that 1 // 0.1 is 9.
MCSIM_INLINE double floor_divide(double x, double y) {
  const double quotient = x / y;
  if (floor(quotient) != quotient || !(abs(quotient) < 0x1p53)) return floor(quotient);
  // Only a quotient that was rounded up to a whole number needs mending; the sign of the remainder tells.
  const double left = quotient == 0 ? x : fma(-quotient, y, x);
  return left != 0 && (left < 0) != (y < 0) ? quotient - 1 : quotient;
}

}  // namespace mcsim::rng::inline MCSIM_ISA
