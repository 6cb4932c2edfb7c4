// rng::philox on packs. Each 32-bit word stands in the low half of a 64-bit lane, whose high half does not count.
#pragma once

#include "engine/cpu/kernels/strip.hpp"
#include "rng/address.hpp"

namespace mcsim::cpu::MCSIM_ISA {

using Halves = u32 __attribute__((vector_size(sizeof(WordPack))));

// A shuffle takes the place of a shift where it can, since shifts and products queue for the same unit.
#if defined(__AVX512F__)
MCSIM_INLINE WordPack wide_product(WordPack a, u64 b) {
  return WordPack(_mm512_maskz_mul_epu32(0xff, __m512i(a), _mm512_set1_epi64(b)));
}
MCSIM_INLINE WordPack high_word(WordPack x) {
  return WordPack(_mm512_maskz_shuffle_epi32(0xffff, __m512i(x), _MM_PERM_CDAB));
}
MCSIM_INLINE WordPack join_words(WordPack high, WordPack low) {
  return WordPack(_mm512_mask_shuffle_epi32(__m512i(low), 0xaaaa, __m512i(high), _MM_PERM_CDAB));
}
#elif defined(__AVX2__)
MCSIM_INLINE WordPack wide_product(WordPack a, u64 b) {
  return WordPack(_mm256_mul_epu32(__m256i(a), _mm256_set1_epi64x(b)));
}
MCSIM_INLINE WordPack high_word(WordPack x) { return WordPack(_mm256_shuffle_epi32(__m256i(x), 0xb1)); }
MCSIM_INLINE WordPack join_words(WordPack high, WordPack low) {
  return WordPack(_mm256_blend_epi32(__m256i(low), __m256i(high_word(high)), 0xaa));
}
#else
MCSIM_INLINE WordPack wide_product(WordPack a, u64 b) {
  return WordPack{(a[0] & 0xffffffff) * b, (a[1] & 0xffffffff) * b};
}
MCSIM_INLINE WordPack high_word(WordPack x) { return x >> 32; }
MCSIM_INLINE WordPack join_words(WordPack high, WordPack low) { return high << 32 | (low & 0xffffffffULL); }
#endif

/// N packs of counters, which go through the rounds side by side to hide the latency of the products. What depends
/// only on words that are the same in every strip is left for the compiler to move out of the kernel's loop.
template <int N>
class Blocks {
 public:
  /// As rng::counter.
  MCSIM_INLINE void set(int n, WordPack path, u64 path_high, WordPack step, WordPack visit,
                        WordPack attempt = WordPack{}) {
    c_[n] = {visit, step, attempt << 16 | path_high, path};
  }

  MCSIM_INLINE void encrypt(const DrawSite& site) {
    MCSIM_UNROLL
    for (const auto& key : site.key) {
      MCSIM_UNROLL
      for (Counter& c : c_) {
        const WordPack p0 = wide_product(c.c0, rng::kPhiloxMultiplier0);
        const WordPack p1 = wide_product(c.c2, rng::kPhiloxMultiplier1);
        c = {high_word(p1) ^ (c.c1 ^ twice(key[0])), p1, high_word(p0) ^ (c.c3 ^ twice(key[1])), p0};
      }
    }
  }

  MCSIM_INLINE WordPack first(int n) const { return join_words(c_[n].c1, c_[n].c0); }
  MCSIM_INLINE WordPack second(int n) const { return join_words(c_[n].c3, c_[n].c2); }

 private:
  struct Counter {
    WordPack c0, c1, c2, c3;
  };

  /// In both halves of each lane, which takes only a load.
  MCSIM_INLINE static WordPack twice(u32 word) { return __builtin_bit_cast(WordPack, Halves{} + word); }

  Counter c_[N];
};

}  // namespace mcsim::cpu::MCSIM_ISA
