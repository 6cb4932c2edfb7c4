// The normal quantile. One formula covers all but 0.1% of uniform arguments, so warps and packs seldom split.
#pragma once

#include "rng/math/log.hpp"

namespace mcsim::rng::inline MCSIM_ISA {
namespace math {

/// In a tail of probability t, |x| is r = sqrt(-2 ln t) less a small rational function of r.
MCSIM_CALLED double norm_ppf_rare(double p) {
  const double tail = p < 0.5 ? p : 1 - p;
  if (tail == 0) return p < 0.5 ? -infinity() : infinity();
  const double r = sqrt(-2 * log(tail));
  const double x = r - horner(r - 3.875, kPpfTailTop) / horner(r - 3.875, kPpfTailBottom);
  return p < 0.5 ? -x : x;
}

}  // namespace math

template <class F>
MCSIM_INLINE auto norm_ppf_is_ordinary(F p) {
  return math::is_within(p, 0x1p-11, 1 - 0x1p-11);
}

/// x / (p - 1/2) is near a polynomial in w = -ln(4 p (1 - p)), the variable of Giles (2011).
template <class F>
MCSIM_INLINE F norm_ppf_core(F p) {
  using namespace math;
  const F w = -log_core(4.0 * fma(-p, p, p));
  const F q = p - 0.5;
  return scale_add(q, kRootTwoPi[0], q * fma(w, horner(w - 3.125, kPpfCentre), splat<F>(kRootTwoPi[1])));
}

/// Infinite at 0 and 1, and NaN beyond them.
/// Bound 3 ULP. Worst seen: 2.431 at 0x1.480855ebbeca2p-13.
MCSIM_INLINE double norm_ppf(double p) { return norm_ppf_is_ordinary(p) ? norm_ppf_core(p) : math::norm_ppf_rare(p); }

}  // namespace mcsim::rng::inline MCSIM_ISA
