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

/// As rng::Block.
struct Words {
  WordPack first, second;
};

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
#if defined(__AVX2__) && !defined(__AVX512F__)
    if constexpr (N % 2 == 0) return encrypt_in_pairs(site);
#endif
    MCSIM_UNROLL
    for (const auto& key : site.key) {
      MCSIM_UNROLL
      for (Counter& c : c_) {
        const WordPack p0 = wide_product(c.c0, rng::kPhiloxMultiplier0);
        const WordPack p1 = wide_product(c.c2, rng::kPhiloxMultiplier1);
        c = {high_word(p1) ^ (c.c1 ^ twice(key[0])), p1, high_word(p0) ^ (c.c3 ^ twice(key[1])), p0};
      }
    }
    MCSIM_UNROLL
    for (int n = 0; n < N; ++n) words_[n] = {join_words(c_[n].c1, c_[n].c0), join_words(c_[n].c3, c_[n].c2)};
  }

  MCSIM_INLINE WordPack first(int n) const { return words_[n].first; }
  MCSIM_INLINE WordPack second(int n) const { return words_[n].second; }

 private:
  struct Counter {
    WordPack c0, c1, c2, c3;
  };

  /// In both halves of each lane, which takes only a load.
  MCSIM_INLINE static WordPack twice(u32 word) { return __builtin_bit_cast(WordPack, Halves{} + word); }

#if defined(__AVX2__) && !defined(__AVX512F__)
  /// With no three-way xor, it pays to fill both halves of the lanes, from two packs a and b. Gathering the words of
  /// products turns the order a0 a1 b0 b1 into a0 b0 a1 b1 and back, so c0 and c1 keep the first, and c2 and c3 the
  /// other.
  MCSIM_INLINE void encrypt_in_pairs(const DrawSite& site) {
    const auto lows = [](WordPack a, WordPack b)
                          MCSIM_LAMBDA { return WordPack(_mm256_shuffle_ps(__m256(a), __m256(b), 0x88)); };
    const auto highs = [](WordPack a, WordPack b)
                           MCSIM_LAMBDA { return WordPack(_mm256_shuffle_ps(__m256(a), __m256(b), 0xdd)); };
    Counter pairs[N / 2];
    MCSIM_UNROLL
    for (int n = 0; n < N; n += 2) {
      const Counter& a = c_[n];
      const Counter& b = c_[n + 1];
      pairs[n / 2] = {lows(a.c0, b.c0), lows(a.c1, b.c1), join_words(b.c2, a.c2), join_words(b.c3, a.c3)};
    }
    MCSIM_UNROLL
    for (const auto& key : site.key) {
      MCSIM_UNROLL
      for (Counter& c : pairs) {
        const WordPack even0 = wide_product(c.c0, rng::kPhiloxMultiplier0);
        const WordPack odd0 = wide_product(c.c0 >> 32, rng::kPhiloxMultiplier0);
        const WordPack even1 = wide_product(c.c2, rng::kPhiloxMultiplier1);
        const WordPack odd1 = wide_product(c.c2 >> 32, rng::kPhiloxMultiplier1);
        c = {highs(even1, odd1) ^ (c.c1 ^ twice(key[0])), lows(even1, odd1),
             highs(even0, odd0) ^ (c.c3 ^ twice(key[1])), lows(even0, odd0)};
      }
    }
    MCSIM_UNROLL
    for (int n = 0; n < N; n += 2) {
      const Counter& c = pairs[n / 2];
      const auto a = __m256i(lows(c.c2, c.c3));   // a0 a1 of c2, then of c3
      const auto b = __m256i(highs(c.c2, c.c3));  // likewise for b
      words_[n] = {WordPack(_mm256_unpacklo_epi32(__m256i(c.c0), __m256i(c.c1))),
                   WordPack(_mm256_shuffle_epi32(a, 0xd8))};
      words_[n + 1] = {WordPack(_mm256_unpackhi_epi32(__m256i(c.c0), __m256i(c.c1))),
                       WordPack(_mm256_shuffle_epi32(b, 0xd8))};
    }
  }
#endif

  Counter c_[N];
  Words words_[N];
};

}  // namespace mcsim::cpu::MCSIM_ISA
