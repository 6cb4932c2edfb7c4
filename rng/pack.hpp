// SIMD packs with the operations of scalar.hpp, so that one template serves a double and a pack. Host only.
#pragma once

#include "rng/scalar.hpp"

#ifdef __AVX2__
#include <immintrin.h>
#endif

namespace mcsim::rng::inline MCSIM_ISA {

#if defined(__AVX512F__)
inline constexpr int kPackWidth = 8;
#elif defined(__AVX2__)
inline constexpr int kPackWidth = 4;
#else
inline constexpr int kPackWidth = 2;
#endif

using Pack = double __attribute__((vector_size(8 * kPackWidth)));
using WordPack = u64 __attribute__((vector_size(8 * kPackWidth)));

MCSIM_INLINE WordPack bits(Pack x) { return __builtin_bit_cast(WordPack, x); }
MCSIM_INLINE Pack real(WordPack word) { return __builtin_bit_cast(Pack, word); }
MCSIM_INLINE Pack abs(Pack x) { return real(bits(x) & 0x7fffffffffffffffULL); }

#if defined(__AVX512F__)
MCSIM_INLINE Pack fma(Pack a, Pack b, Pack c) { return _mm512_fmadd_pd(a, b, c); }
MCSIM_INLINE Pack sqrt(Pack x) { return _mm512_maskz_sqrt_pd(0xff, x); }
#elif defined(__AVX2__)
MCSIM_INLINE Pack fma(Pack a, Pack b, Pack c) { return _mm256_fmadd_pd(a, b, c); }
MCSIM_INLINE Pack sqrt(Pack x) { return _mm256_sqrt_pd(x); }
#else
MCSIM_INLINE Pack fma(Pack a, Pack b, Pack c) { return Pack{fma(a[0], b[0], c[0]), fma(a[1], b[1], c[1])}; }
MCSIM_INLINE Pack sqrt(Pack x) { return Pack{sqrt(x[0]), sqrt(x[1])}; }
#endif

}  // namespace mcsim::rng::inline MCSIM_ISA
