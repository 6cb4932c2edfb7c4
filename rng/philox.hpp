// Philox4x32-10 (Salmon, Moraes, Dror and Shaw, "Parallel random numbers: as easy as 1, 2, 3", SC11).
#pragma once

#include "rng/scalar.hpp"

namespace mcsim::rng::inline MCSIM_ISA {

inline constexpr int kPhiloxRounds = 10;
inline constexpr u32 kPhiloxMultiplier0 = 0xD2511F53U;
inline constexpr u32 kPhiloxMultiplier1 = 0xCD9E8D57U;

/// A key with its schedule worked out, so that a kernel reads each round's key as a constant.
struct Key {
  u32 round[kPhiloxRounds][2];
};

struct Counter {
  u32 c0, c1, c2, c3;
};

/// The output words 0 to 3, as first = (1:0) and second = (3:2).
struct Block {
  u64 first, second;
};

MCSIM_INLINE Key expand_key(u64 key) {
  Key expanded{};
  for (u32 r = 0; r < kPhiloxRounds; ++r) {
    expanded.round[r][0] = static_cast<u32>(key) + r * 0x9E3779B9U;
    expanded.round[r][1] = static_cast<u32>(key >> 32) + r * 0xBB67AE85U;
  }
  return expanded;
}

MCSIM_INLINE Block philox(Counter c, const Key& key) {
  MCSIM_UNROLL
  for (const auto& k : key.round) {
    const u64 p0 = static_cast<u64>(c.c0) * kPhiloxMultiplier0;
    const u64 p1 = static_cast<u64>(c.c2) * kPhiloxMultiplier1;
    c = {static_cast<u32>(p1 >> 32) ^ c.c1 ^ k[0], static_cast<u32>(p1), static_cast<u32>(p0 >> 32) ^ c.c3 ^ k[1],
         static_cast<u32>(p0)};
  }
  return {static_cast<u64>(c.c1) << 32 | c.c0, static_cast<u64>(c.c3) << 32 | c.c2};
}

}  // namespace mcsim::rng::inline MCSIM_ISA
