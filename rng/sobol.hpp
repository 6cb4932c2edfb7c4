// The integer work behind Sobol points and Latin hypercubes, as functions of doubles that hold whole numbers. The
// direction numbers are data of the program. Any arguments are safe.
#pragma once

#include "rng/address.hpp"

namespace mcsim::rng::inline MCSIM_ISA {

/// The binary digits of a Sobol coordinate before it is scrambled.
inline constexpr int kSobolDigits = 42;

/// A whole number below 2^52 as an integer; anything else gives 0.
MCSIM_INLINE u64 whole_bits(double x) { return x >= 0 && x < 0x1p52 ? bits(x + 0x1p52) & 0x000fffffffffffffULL : 0; }

/// The inverse of whole_bits.
MCSIM_INLINE double whole_real(u64 word) { return real(word | 0x4330000000000000ULL) - 0x1p52; }

/// A hash of a counter under a key, with the constants of SplitMix64 (Steele, Lea and Flood 2014).
MCSIM_INLINE u64 keyed_hash(u64 key, u64 counter) {
  u64 x = key + (counter + 1) * 0x9e3779b97f4a7c15ULL;
  x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9ULL;
  x = (x ^ x >> 27) * 0x94d049bb133111ebULL;
  return x ^ x >> 31;
}

MCSIM_INLINE u64 coordinate_key(double key, double replicate, double dimension) {
  return keyed_hash(keyed_hash(whole_bits(key), whole_bits(replicate)), whole_bits(dimension));
}

MCSIM_INLINE double exclusive_or(double a, double b, double c, double d, double e) {
  return whole_real(whole_bits(a) ^ whole_bits(b) ^ whole_bits(c) ^ whole_bits(d) ^ whole_bits(e));
}

/// Owen's nested scrambling (1995) of the fraction digits / 2^42: each digit is flipped by a random bit that depends on
/// the digits before it. The result has 52 random digits, and lies in [2^-53, 1 - 2^-53].
MCSIM_CALLED double owen_scramble(double digits, double key, double replicate, double dimension) {
  const u64 own_key = coordinate_key(key, replicate, dimension);
  // The leading 1 makes each prefix the number of its node in the binary tree.
  const u64 leaf = (whole_bits(digits) & ((1ULL << kSobolDigits) - 1)) | 1ULL << kSobolDigits;
  u64 flips = 0;
  for (int below = kSobolDigits; below > 0; below -= 6) {
    const u64 subtree = keyed_hash(own_key, leaf >> below);  // a bit for each of the 63 nodes of six levels
    const u64 route = (leaf >> (below - 6) & 63) | 64;
    MCSIM_UNROLL
    for (int level = 6; level > 0; --level) flips = flips << 1 | (subtree >> (route >> level) & 1);
  }
  return uniform((leaf ^ flips) << (52 - kSobolDigits) | keyed_hash(own_key, leaf) >> (12 + kSobolDigits));
}

/// Where a random permutation of 0, 1, ..., count - 1 sends index. A Feistel network permutes the next power of 4, and
/// is applied until it lands in range (Black and Rogaway 2002). A random rotation then makes each place equally likely.
MCSIM_CALLED double permuted_index(double index, double count, double key, double replicate, double dimension) {
  const u64 size = whole_bits(count);
  if (size == 0) return not_a_number();
  const u64 own_key = coordinate_key(key, replicate, dimension);
  int half = 2;
  while (1ULL << 2 * half < size) ++half;
  const u64 mask = (1ULL << half) - 1;
  u64 x = whole_bits(index);
  if (x >= size) x %= size;
  do {
    for (u64 round = 1; round <= 6; ++round) {
      x = (x & mask) << half | ((x >> half ^ keyed_hash(own_key, (x & mask) << 3 | round)) & mask);
    }
  } while (x >= size);
  return whole_real((x + (keyed_hash(own_key, 0) >> 1)) % size);
}

}  // namespace mcsim::rng::inline MCSIM_ISA
