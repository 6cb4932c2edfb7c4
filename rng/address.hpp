// Where a draw finds its random bits: by meaning, never by thread, lane or batch.
#pragma once

#include "rng/lanes.hpp"
#include "rng/philox.hpp"

namespace mcsim::rng::inline MCSIM_ISA {

inline constexpr u64 kMaxPaths = 1ULL << 48;

/// One draw of one site. The site itself is in the key.
struct Address {
  u64 path;
  u32 step;
  u32 visit;  ///< counts the site's draws within the step
};

/// Step and path change most often. They stand in the words that round 1 does not multiply, so that three or four of
/// the twenty products stay outside a kernel's loop. Needs attempt < 2^16.
MCSIM_INLINE Counter counter(Address at, u32 attempt) {
  return {at.visit, at.step, attempt << 16 | static_cast<u32>(at.path >> 32), static_cast<u32>(at.path)};
}

/// A one-word draw takes half a block. This is the index whose values 2k and 2k + 1 share that block.
enum class Pairing { Path, Step, Visit };

/// The address of the shared block, which is attempt 0 there.
MCSIM_INLINE Address pair_of(Address at, Pairing pairing) {
  return {at.path >> (pairing == Pairing::Path ? 1 : 0), at.step >> (pairing == Pairing::Step ? 1 : 0),
          at.visit >> (pairing == Pairing::Visit ? 1 : 0)};
}

MCSIM_INLINE bool is_second_of_pair(Address at, Pairing pairing) {
  return ((pairing == Pairing::Path ? at.path : pairing == Pairing::Step ? at.step : at.visit) & 1) != 0;
}

MCSIM_INLINE u64 word_at(const Key& key, Address at, Pairing pairing) {
  const Block block = philox(counter(pair_of(at, pairing), 0), key);
  return is_second_of_pair(at, pairing) ? block.second : block.first;
}

/// A sampler gives up after this many rejections in a row, which no valid law will ever see. That keeps attempts
/// below 2^16.
inline constexpr int kMaxRejections = 1000;

/// The whole blocks that belong to one draw alone, for samplers that reject: attempts 1, 2, ...
class Attempts {
 public:
  MCSIM_INLINE Attempts(const Key& key, Address at) : key_(key), at_(at) {}
  MCSIM_INLINE Block next() { return philox(counter(at_, ++attempt_), key_); }

 private:
  const Key& key_;
  Address at_;
  u32 attempt_ = 0;
};

/// The positive double that has the word's low 52 bits as its fraction.
template <u32 BiasedExponent, class U>
MCSIM_INLINE auto with_exponent(U word) {
#ifdef __CUDACC__
  u32 high;  // one instruction, where the compiler takes two
  asm("lop3.b32 %0, %1, 0xfffff, %2, 0xea;"
      : "=r"(high)
      : "r"(static_cast<u32>(word >> 32)), "r"(BiasedExponent << 20));
  return __hiloint2double(static_cast<int>(high), static_cast<int>(word));
#else
  return real((word & 0x000fffffffffffffULL) | u64{BiasedExponent} << 52);
#endif
}

/// Uniform on [2^-53, 1 - 2^-53], from the low 52 bits of a word or of a pack of words. Every operation is exact.
template <class U>
MCSIM_INLINE auto uniform(U word) {
  return with_exponent<0x3ff>(word) - (1 - 0x1p-53);
}

}  // namespace mcsim::rng::inline MCSIM_ISA
