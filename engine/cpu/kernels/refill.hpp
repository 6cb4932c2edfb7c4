// What the block does once for each path. Where paths are short, that is a large part of their cost.
#pragma once

#include "engine/cpu/kernels/strip.hpp"

namespace mcsim::cpu::MCSIM_ISA {

/// Calls f(lane, lanes) for each pack, up to the last that has one of these lanes.
template <class F>
MCSIM_INLINE void for_packs_of(Mask lanes, const F& f) {
  for (std::ptrdiff_t lane = 0; lanes != 0; lanes >>= kPackWidth, lane += kPackWidth) {
    f(lane, static_cast<u32>(lanes) & kWholePack);
  }
}

inline void number_lanes(std::uint64_t* paths, Mask lanes, std::uint64_t first) {
  if (lanes == ~Mask{}) {
    WordPack pack = ranks() + first;
    for (int lane = 0; lane < kMaxLanes; lane += kPackWidth, pack += kPackWidth)
      __builtin_memcpy(paths + lane, &pack, sizeof pack);
    return;
  }
#if defined(__AVX512F__)
  for_packs_of(lanes, [&](std::ptrdiff_t lane, u32 some) MCSIM_LAMBDA {
    const __m512i old = _mm512_loadu_si512(paths + lane);
    _mm512_storeu_si512(paths + lane, _mm512_mask_expand_epi64(old, some, __m512i(ranks() + first)));
    first += __builtin_popcount(some);
  });
#else
  for_lanes_of(lanes, [&](int lane) MCSIM_LAMBDA { paths[lane] = first++; });
#endif
}

inline void compress(const double* row, Mask lanes, double* to) {
  if (lanes == ~Mask{}) {
    for (int lane = 0; lane < kMaxLanes; lane += kPackWidth) __builtin_memcpy(to + lane, row + lane, sizeof(Pack));
    return;
  }
#if defined(__AVX512F__)
  for_packs_of(lanes, [&](std::ptrdiff_t lane, u32 some) MCSIM_LAMBDA {
    _mm512_storeu_pd(to, _mm512_maskz_compress_pd(some, load(row + lane)));
    to += __builtin_popcount(some);
  });
#else
  for_lanes_of(lanes, [&](int lane) MCSIM_LAMBDA { *to++ = row[lane]; });
#endif
}

inline std::uint64_t sum_steps(const double* steps, Mask lanes) {
  const Pack one = rng::splat<Pack>(1);
  WordPack sums = {};
  for_packs_of(lanes, [&](std::ptrdiff_t lane, u32 some) MCSIM_LAMBDA {
    const Pack count = load(steps + lane);
    sums += to_integers(blend(some, count > one ? count : one, Pack{}));
  });
  u64 sum = 0;
  for (int k = 0; k < kPackWidth; ++k) sum += sums[k];
  return sum;
}

}  // namespace mcsim::cpu::MCSIM_ISA
