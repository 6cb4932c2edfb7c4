// What a template over F needs, where F is a double or, on the host, a Pack. Comparisons and ?: work on both.
#pragma once

#include "rng/scalar.hpp"

#ifndef __CUDACC__
#include "rng/pack.hpp"
#endif

namespace mcsim::rng::inline MCSIM_ISA {

/// x in every lane. Subtracting zero keeps the sign of a zero.
template <class F>
MCSIM_INLINE F splat(double x) {
  return x - F{};
}

/// The polynomial with these coefficients, highest power first.
template <class F, int N>
MCSIM_INLINE F horner(F x, const double (&coefficients)[N]) {
  F sum = splat<F>(coefficients[0]);
  MCSIM_UNROLL
  for (int i = 1; i < N; ++i) sum = fma(sum, x, splat<F>(coefficients[i]));
  return sum;
}

}  // namespace mcsim::rng::inline MCSIM_ISA
