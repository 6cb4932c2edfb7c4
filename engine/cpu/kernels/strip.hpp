// What every kernel is built from. A strip is four packs; a kernel covers the strips that hold active lanes.
#pragma once

#include "engine/cpu/machine.hpp"
#include "rng/lanes.hpp"

#define MCSIM_LAMBDA __attribute__((always_inline))

namespace mcsim::cpu::MCSIM_ISA {

using rng::bits;
using rng::i64;
using rng::kPackWidth;
using rng::Pack;
using rng::real;
using rng::u32;
using rng::u64;
using rng::WordPack;
using Condition = decltype(Pack{} < Pack{});

inline constexpr int kStripPacks = 4;
inline constexpr int kStrip = kStripPacks * kPackWidth;
inline constexpr u32 kWholePack = (1U << kPackWidth) - 1;
inline constexpr u32 kWholeStrip = (1ULL << kStrip) - 1;
static_assert(kStrip <= kWidestStrip && kPackWidth <= kWidestPack);

enum class Comparison { Less, LessEqual, Equal, NotEqual, Unordered };

// A pack's lanes are named by the low bits of a u32.
#if defined(__AVX512F__)
MCSIM_INLINE u32 lanes_with_sign(WordPack x) { return _mm512_movepi64_mask(__builtin_bit_cast(__m512i, x)); }
MCSIM_INLINE Pack blend(u32 lanes, Pack a, Pack b) { return _mm512_mask_blend_pd(lanes, b, a); }
template <int Mode>
MCSIM_INLINE Pack rounded(Pack x) {
  return _mm512_maskz_roundscale_pd(0xff, x, Mode | _MM_FROUND_NO_EXC);
}
#elif defined(__AVX2__)
MCSIM_INLINE u32 lanes_with_sign(WordPack x) { return _mm256_movemask_pd(real(x)); }
MCSIM_INLINE Pack blend(u32 lanes, Pack a, Pack b) {
  constexpr double x = -1;
  static constexpr Pack kSigns[] = {{0, 0, 0, 0}, {x, 0, 0, 0}, {0, x, 0, 0}, {x, x, 0, 0}, {0, 0, x, 0}, {x, 0, x, 0},
                                    {0, x, x, 0}, {x, x, x, 0}, {0, 0, 0, x}, {x, 0, 0, x}, {0, x, 0, x}, {x, x, 0, x},
                                    {0, 0, x, x}, {x, 0, x, x}, {0, x, x, x}, {x, x, x, x}};
  return _mm256_blendv_pd(b, a, kSigns[lanes & 15]);
}
template <int Mode>
MCSIM_INLINE Pack rounded(Pack x) {
  return _mm256_round_pd(x, Mode | _MM_FROUND_NO_EXC);
}
#else
MCSIM_INLINE u32 lanes_with_sign(WordPack x) { return x[0] >> 63 | x[1] >> 63 << 1; }
MCSIM_INLINE Pack blend(u32 lanes, Pack a, Pack b) {
  return Pack{(lanes & 1) != 0 ? a[0] : b[0], (lanes & 2) != 0 ? a[1] : b[1]};
}
/// The modes are x86's: to nearest, down and up.
template <int Mode>
MCSIM_INLINE Pack rounded(Pack x) {
  const auto one = [](double y) { return Mode == 0 ? rng::round(y) : Mode == 1 ? rng::floor(y) : rng::ceil(y); };
  return Pack{one(x[0]), one(x[1])};
}
#endif

MCSIM_INLINE u32 lanes_where(Condition c) { return lanes_with_sign(__builtin_bit_cast(WordPack, c)); }

MCSIM_INLINE Pack round(Pack x) { return rounded<0>(x); }
MCSIM_INLINE Pack floor(Pack x) { return rounded<1>(x); }
MCSIM_INLINE Pack ceil(Pack x) { return rounded<2>(x); }

template <Comparison C>
MCSIM_INLINE u32 compare(Pack a, Pack b) {
#if defined(__AVX2__)
  constexpr int kPredicates[] = {_CMP_LT_OQ, _CMP_LE_OQ, _CMP_EQ_OQ, _CMP_NEQ_UQ, _CMP_UNORD_Q};
  constexpr int kPredicate = kPredicates[static_cast<int>(C)];
#if defined(__AVX512F__)
  return _mm512_cmp_pd_mask(a, b, kPredicate);
#else
  return _mm256_movemask_pd(_mm256_cmp_pd(a, b, kPredicate));
#endif
#else
  const Condition conditions[] = {a < b, a <= b, a == b, a != b, (a != a) | (b != b)};
  return lanes_where(conditions[static_cast<int>(C)]);
#endif
}

MCSIM_INLINE Pack load(const double* at) {
  Pack pack;
  __builtin_memcpy(&pack, at, sizeof pack);
  return pack;
}

/// Unlike memcpy, this is known to change only doubles, so pointers and bounds stay in registers.
MCSIM_INLINE void store(double* at, Pack pack) { *reinterpret_cast<Pack*>(at) = pack; }

/// Good only in these lanes; the others' indices may be anything.
MCSIM_INLINE Pack gather(const double* values, WordPack index, u32 lanes) {
#if defined(__AVX512F__)
  return _mm512_mask_i64gather_pd(Pack{}, lanes, __builtin_bit_cast(__m512i, index), values, 8);
#else
  index = bits(blend(lanes, real(index), Pack{}));
  Pack gathered = {};
  MCSIM_UNROLL
  for (int k = 0; k < kPackWidth; ++k) gathered[k] = values[index[k]];
  return gathered;
#endif
}

/// 0, 1, 2...
MCSIM_INLINE WordPack ranks() {
  WordPack pack = {};
  MCSIM_UNROLL
  for (int k = 0; k < kPackWidth; ++k) pack[k] = k;
  return pack;
}

/// A Whole as a u32.
MCSIM_INLINE WordPack to_words(Pack whole) { return bits(whole + 0x1.8p52) & 0xffffffffULL; }

/// Whole numbers below 2^51 in size as i64s, and back.
MCSIM_INLINE WordPack to_integers(Pack whole) { return bits(whole + 0x1.8p52) - bits(0x1.8p52); }
MCSIM_INLINE Pack from_integers(WordPack integers) { return real(integers + bits(0x1.8p52)) - 0x1.8p52; }

/// Calls f(offset) with the first lane of each pack of a strip, counted from the strip's.
template <class F>
MCSIM_INLINE void for_packs(const F& f) {
  MCSIM_UNROLL
  for (int offset = 0; offset < kStrip; offset += kPackWidth) f(offset);
}

/// Calls f(lane) with the first lane of each strip in use.
template <class F>
MCSIM_INLINE void for_strips(const Machine& m, const F& f) {
  const std::ptrdiff_t end = m.end;
  std::ptrdiff_t lane = m.begin;
  do {
    f(lane);
    lane += kStrip;
  } while (lane < end);
}

MCSIM_INLINE u32 strip_of(Mask mask, std::ptrdiff_t lane) {
  return static_cast<u64>(lane < 64 ? mask : mask >> 64) >> (lane & 63) & kWholeStrip;
}

/// Calls f(lane, active) for each strip that has an active lane.
template <class F>
MCSIM_INLINE void for_active_strips(const Machine& m, const F& f) {
  const Mask active = m.active;
  for_strips(m, [&](std::ptrdiff_t lane) MCSIM_LAMBDA {
    if (const u32 lanes = strip_of(active, lane); lanes != 0) f(lane, lanes);
  });
}

template <class F>
MCSIM_INLINE void for_lanes(u64 lanes, const F& f) {
  for (; lanes != 0; lanes &= lanes - 1) f(__builtin_ctzll(lanes));
}

template <class F>
MCSIM_INLINE void for_lanes_of(Mask lanes, const F& f) {
  for (std::ptrdiff_t half = 0; half < kMaxLanes; half += 64) {
    for_lanes(static_cast<u64>(lanes >> half), [&](unsigned lane) MCSIM_LAMBDA { f(half + lane); });
  }
}

template <class F>
MCSIM_INLINE void for_active_lanes(const Machine& m, const F& f) {
  for_lanes_of(m.active, f);
}

MCSIM_INLINE WordPack paths_at(const Machine& m, std::ptrdiff_t lane) {
  WordPack paths;
  __builtin_memcpy(&paths, m.paths + lane, sizeof paths);
  return paths;
}

/// A number in a register whose bank is known when the kernel is compiled.
template <bool IsVector>
class Input {
 public:
  MCSIM_INLINE Input(const Machine& m, Register r) {
    if constexpr (IsVector) {
      lanes_ = m.vectors + r.index;
    } else {
      all_ = rng::splat<Pack>(m.scalars[r.index]);
    }
  }
  MCSIM_INLINE Pack operator[](std::ptrdiff_t lane) const {
    if constexpr (IsVector) return *reinterpret_cast<const Pack*>(lanes_ + lane);
    return all_;
  }

 private:
  const double* lanes_ = nullptr;
  Pack all_ = {};
};

/// A number in a register of either bank, lane by lane.
class LaneInput {
 public:
  LaneInput() = default;
  MCSIM_INLINE LaneInput(const Machine& m, Register r)
      : lanes_((r.bank == Bank::Vectors ? m.vectors : m.scalars) + r.index), mask_(r.bank == Bank::Vectors ? -1 : 0) {}
  MCSIM_INLINE double operator[](std::ptrdiff_t lane) const { return lanes_[lane & mask_]; }

 private:
  const double* lanes_;
  std::ptrdiff_t mask_;
};

/// A Flag, in a mask or a scalar.
MCSIM_INLINE Mask flag(const Machine& m, Register r) {
  if (r.bank == Bank::Masks) return m.masks[r.index];
  return m.scalars[r.index] != 0 ? ~Mask{} : Mask{};
}

/// A Flag as it lies in memory, which is the cheapest place to blend by.
class Chosen {
 public:
  MCSIM_INLINE explicit Chosen(const Mask& mask) : mask_(&mask) {}
  MCSIM_INLINE Chosen(const Machine& m, Register r) {
    static constexpr Mask kUniform[] = {Mask{}, ~Mask{}};
    mask_ = r.bank == Bank::Masks ? m.masks + r.index : kUniform + (m.scalars[r.index] != 0 ? 1 : 0);
  }

  /// Gives f(offset, a, b), which is a in the chosen lanes of that pack of the strip, and b in the others.
  MCSIM_INLINE auto strip(std::ptrdiff_t lane) const {
#if defined(__AVX512F__)
    const auto* const bytes = reinterpret_cast<const unsigned char*>(mask_) + (lane >> 3);
    return [bytes](int k, Pack a, Pack b) MCSIM_LAMBDA { return blend(bytes[k / 8], a, b); };
#elif defined(__AVX2__)
    short lanes = 0;
    __builtin_memcpy(&lanes, reinterpret_cast<const char*>(mask_) + (lane >> 3), sizeof lanes);
    return [all = WordPack(_mm256_set1_epi16(lanes))](int k, Pack a, Pack b) MCSIM_LAMBDA -> Pack {
      return _mm256_blendv_pd(b, a, real(all << (WordPack{63, 62, 61, 60} - k)));
    };
#else
    return [lanes = strip_of(*mask_, lane)](int k, Pack a, Pack b) MCSIM_LAMBDA { return blend(lanes >> k, a, b); };
#endif
  }

 private:
  const Mask* mask_;
};

/// Stores pack(offset) in the active lanes of a strip.
template <class F>
MCSIM_INLINE void store_active(const Machine& m, double* out, std::ptrdiff_t lane, const F& pack) {
#if defined(__AVX512F__)
  u32 active = 0;
  __builtin_memcpy(&active, reinterpret_cast<const char*>(&m.active) + (lane >> 3), sizeof active);
  for_packs([&](int k) MCSIM_LAMBDA { _mm512_mask_storeu_pd(out + lane + k, active >> k, pack(k)); });
#else
  const auto choose = Chosen(m.active).strip(lane);
  for_packs([&](int k) MCSIM_LAMBDA { store(out + lane + k, choose(k, pack(k), load(out + lane + k))); });
#endif
}

/// The instance of K::run<bool...> for the banks of `Arity` registers, true standing for a vector.
template <class K, int Arity, bool... IsVector>
Kernel for_banks(const Register* x) {
  if constexpr (Arity == 0) {
    return K::template run<IsVector...>;
  } else {
    return x->bank == Bank::Vectors ? for_banks<K, Arity - 1, IsVector..., true>(x + 1)
                                    : for_banks<K, Arity - 1, IsVector..., false>(x + 1);
  }
}

}  // namespace mcsim::cpu::MCSIM_ISA
