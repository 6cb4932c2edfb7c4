// Roots and quotients. The divider takes as long for a pack of eight as dozens of multiply-adds do, so with AVX-512 it
// gets only a share of each strip, and Newton's method the rest.
//
// The last correction is made twice, with a slope that is surely too small and with one that is surely too large. The
// true value lies between the two sums, so if both round to the same double, that is the divider's result too. If not,
// which happens less than once in 1e8, or if a residual could underflow, the divider takes the whole strip.
#pragma once

#include "engine/cpu/kernels/map.hpp"

namespace mcsim::cpu::MCSIM_ISA {

#if defined(__AVX512F__)
/// One step from 14 bits leaves a slope up to 1.5 * 2^-28 too small. The bias keeps rounding from making it too large.
inline constexpr double kSlopeBias = 0x1p-40;
inline constexpr double kSlopeExcess = 1 + 0x1p-27;
inline constexpr double kSmallestSafe = 0x1p-900;

struct Proposal {
  Pack value;
  __mmask8 doubts;
};

/// guess + residual * slope, in the lanes where the guess is inexact.
MCSIM_INLINE Proposal correct(Pack guess, Pack residual, Pack slope, __mmask8 inexact, __mmask8 safe) {
  const Pack near = _mm512_mask3_fmadd_pd(residual, slope, guess, inexact);
  const Pack far = rng::fma(residual, slope * kSlopeExcess, guess);
  return {near, _kandn_mask8(_mm512_mask_cmp_pd_mask(safe, near, far, _CMP_EQ_OQ), inexact)};
}

struct SquareRoot {
  static constexpr int kDividerPacks = 1;
  MCSIM_INLINE static Pack divider(Pack x) { return rng::sqrt(x); }
  MCSIM_INLINE static Proposal newton(Pack x) {
    const __mmask8 nonzero = compare<Comparison::NotEqual>(x, Pack{});
    const Pack inverse = _mm512_maskz_rsqrt14_pd(nonzero, x);
    Pack root = x * inverse;
    Pack slope = 0.5 * inverse;
    const Pack error = rng::fma(-root, slope, rng::splat<Pack>(0.5 - kSlopeBias));
    root = rng::fma(root, error, root);
    slope = rng::fma(slope, error, slope);
    root = rng::fma(rng::fma(-root, root, x), slope, root);
    const __mmask8 safe = compare<Comparison::Less>(rng::splat<Pack>(kSmallestSafe), x);
    return correct(root, rng::fma(-root, root, x), slope, nonzero, safe);
  }
};

struct Quotient {
  static constexpr int kDividerPacks = 2;
  MCSIM_INLINE static Pack divider(Pack a, Pack b) { return a / b; }
  MCSIM_INLINE static Proposal newton(Pack a, Pack b) {
    Pack slope = _mm512_maskz_rcp14_pd(0xff, b);
    slope = rng::fma(slope, rng::fma(-b, slope, rng::splat<Pack>(1 - kSlopeBias)), slope);
    const Pack first = a * slope;
    // A zero is exact at once, and a correction could lose its sign.
    const __mmask8 inexact = compare<Comparison::NotEqual>(a, first * 0.0);
    const Pack quotient = _mm512_mask3_fmadd_pd(rng::fma(-b, first, a), slope, first, inexact);
    const Pack least = _mm512_maskz_range_pd(0xff, a, slope, 0b1010);  // the smaller size
    const __mmask8 safe = compare<Comparison::Less>(rng::splat<Pack>(kSmallestSafe), least);
    return correct(quotient, rng::fma(-b, quotient, a), slope, inexact, safe);
  }
};

template <class F>
struct Divided {
  template <bool... IsVector>
  static const Instruction* run(const Instruction* i, Machine& m) {
    double* const out = m.vectors + i->out.index;
    with_inputs<IsVector...>(m, i->x, [&](const auto&... x) MCSIM_LAMBDA {
      for_active_strips(m, [&](std::ptrdiff_t lane, u32 active) MCSIM_LAMBDA {
        Pack y[kStripPacks];
        u32 doubts = 0;
        for_packs([&](int k) MCSIM_LAMBDA {
          if (k < F::kDividerPacks * kPackWidth) {
            y[k / kPackWidth] = F::divider(x[lane + k]...);
          } else {
            const Proposal proposal = F::newton(x[lane + k]...);
            y[k / kPackWidth] = proposal.value;
            doubts |= u32{proposal.doubts} << k;
          }
        });
        if (__builtin_expect((doubts & active) != 0, 0)) {
          for_packs([&](int k) MCSIM_LAMBDA { y[k / kPackWidth] = F::divider(x[lane + k]...); });
        }
        for_packs([&](int k) MCSIM_LAMBDA { store(out + lane + k, y[k / kPackWidth]); });
      });
    });
    return i + 1;
  }
};

inline Kernel divider_kernel(const Instruction& i) {
  return i.op == ir::Op::Sqrt ? Divided<SquareRoot>::run<true> : for_banks<Divided<Quotient>, 2>(i.x);
}
#else
inline Kernel divider_kernel(const Instruction& i) {
  if (i.op == ir::Op::Sqrt) return map<1>(i, [](Pack x) { return rng::sqrt(x); });
  return map<2>(i, [](Pack a, Pack b) { return a / b; });
}
#endif

}  // namespace mcsim::cpu::MCSIM_ISA
