// Draws of the laws that take one word. A strip of words comes from one of three sources.
#pragma once

#include "engine/cpu/kernels/control.hpp"
#include "engine/cpu/kernels/philox.hpp"
#include "rng/ziggurat.hpp"

namespace mcsim::cpu::MCSIM_ISA {

using ir::Law;
using rng::Pairing;
using StripWords = WordPack[kStripPacks];

MCSIM_INLINE rng::Key key_of(const Instruction* i, const Machine& m) {
  return __builtin_bit_cast(rng::Key, m.sites[i->target].key);
}

MCSIM_INLINE rng::Address address_of(const Instruction* i, const Machine& m, std::ptrdiff_t lane) {
  const auto whole = [&](int k) { return static_cast<u32>(static_cast<int>(LaneInput(m, i->x[k])[lane])); };
  return {m.paths[lane], whole(0), whole(1)};
}

/// The same as indexing with each of these lanes, from a and then b.
template <int... Lanes>
MCSIM_INLINE WordPack pick(WordPack a, WordPack b) {
  return __builtin_shufflevector(a, b, Lanes...);
}

#if defined(__AVX512F__)
MCSIM_INLINE WordPack even_lanes(WordPack a, WordPack b) { return pick<0, 2, 4, 6, 8, 10, 12, 14>(a, b); }
MCSIM_INLINE WordPack zip_low(WordPack a, WordPack b) { return pick<0, 8, 1, 9, 2, 10, 3, 11>(a, b); }
MCSIM_INLINE WordPack zip_high(WordPack a, WordPack b) { return pick<4, 12, 5, 13, 6, 14, 7, 15>(a, b); }
MCSIM_INLINE WordPack high_words(WordPack a, WordPack b) {
  return WordPack(_mm512_mask_shuffle_epi32(__m512i(b), 0x5555, __m512i(a), _MM_PERM_CDAB));
}
MCSIM_INLINE WordPack edges_at(const u32* edge, Halves slots) {
  return WordPack(_mm512_mask_i32gather_epi32(__m512i{}, 0xffff, __m512i(slots), edge, 4));
}
#elif defined(__AVX2__)
// These three stay within the halves of a register, and undo each other's order.
MCSIM_INLINE WordPack even_lanes(WordPack a, WordPack b) { return pick<0, 4, 2, 6>(a, b); }
MCSIM_INLINE WordPack zip_low(WordPack a, WordPack b) { return pick<0, 4, 2, 6>(a, b); }
MCSIM_INLINE WordPack zip_high(WordPack a, WordPack b) { return pick<1, 5, 3, 7>(a, b); }
MCSIM_INLINE WordPack high_words(WordPack a, WordPack b) {
  return WordPack(_mm256_blend_epi32(__m256i(high_word(a)), __m256i(b), 0xaa));
}
MCSIM_INLINE WordPack edges_at(const u32* edge, Halves slots) {
  // Through memory, since the load units are idle and a gather is slow on many of these processors.
  const volatile Halves stored = slots;
  const auto at = [&](int k) MCSIM_LAMBDA { return _mm256_set1_epi32(static_cast<int>(edge[stored[k]])); };
  const auto two = [&](int k) MCSIM_LAMBDA { return _mm256_blend_epi32(at(k), at(k + 1), 0xaa); };
  const auto four = [&](int k) MCSIM_LAMBDA { return _mm256_blend_epi32(two(k), two(k + 2), 0xcc); };
  return WordPack(_mm256_blend_epi32(four(0), four(4), 0xf0));
}
#else
MCSIM_INLINE WordPack even_lanes(WordPack a, WordPack b) { return pick<0, 2>(a, b); }
MCSIM_INLINE WordPack zip_low(WordPack a, WordPack b) { return pick<0, 2>(a, b); }
MCSIM_INLINE WordPack zip_high(WordPack a, WordPack b) { return pick<1, 3>(a, b); }
MCSIM_INLINE WordPack high_words(WordPack a, WordPack b) { return join_words(high_word(b), high_word(a)); }
MCSIM_INLINE WordPack edges_at(const u32* edge, Halves slots) {
  return WordPack(Halves{edge[slots[0]], edge[slots[1]], edge[slots[2]], edge[slots[3]]});
}
#endif

/// As rng::ziggurat_slot, of two packs: a's in the low halves, and b's in the high ones.
MCSIM_INLINE Halves slots_of(WordPack a, WordPack b) { return Halves(high_words(a, b)) >> 20; }

/// Of a word whose slot is a layer. Only the low half of `edge` counts.
template <Law L>
MCSIM_INLINE Pack in_layer(WordPack word, WordPack edge) {
  return L == Law::Normal ? rng::normal_in_layer(word, edge) : rng::exponential_in_layer(word, edge);
}

/// Redraws the lanes whose slot is no layer.
template <Law L>
__attribute__((noinline)) void draw_outside_layers(const Instruction* i, Machine& m, const rng::Ziggurat& table,
                                                   std::ptrdiff_t lane, u32 active, const StripWords& words) {
  u32 outside = 0;
  for_packs([&](int k) { outside |= lanes_where(rng::ziggurat_slot(words[k / kPackWidth]) >= table.layers) << k; });
  const rng::Key key = key_of(i, m);
  for_lanes(active & outside, [&](int k) {
    const rng::Address at = address_of(i, m, lane + k);
    m.vectors[i->out.index + lane + k] =
        L == Law::Normal ? rng::normal_outside_layers(table, words[k / kPackWidth][k % kPackWidth], key, at)
                         : rng::exponential_outside_layers(table, key, at);
  });
}

/// source(lane, words) gives the words of a strip.
template <Law L, class Source>
MCSIM_INLINE const Instruction* draw_from(const Instruction* i, Machine& m, const Source& source) {
  double* const out = m.vectors + i->out.index;
  const auto& tables = *static_cast<const rng::Ziggurats*>(m.ziggurats);
  const rng::Ziggurat& table = L == Law::Normal ? tables.normal : tables.exponential;
  const u32 last_layer = table.layers - 1;
  for_active_strips(m, [&](std::ptrdiff_t lane, u32 active) MCSIM_LAMBDA {
    StripWords words;
    source(lane, words);
    if constexpr (L == Law::Uniform) {
      for_packs([&](int k) MCSIM_LAMBDA { store(out + lane + k, rng::uniform(words[k / kPackWidth])); });
    } else {
      Halves highest = {};
      MCSIM_UNROLL
      for (std::ptrdiff_t n = 0; n < kStripPacks; n += 2) {
        const Halves slots = slots_of(words[n], words[n + 1]);
        const WordPack edges = edges_at(table.edge, slots);
        highest = slots > highest ? slots : highest;
        store(out + lane + n * kPackWidth, in_layer<L>(words[n], edges));
        store(out + lane + (n + 1) * kPackWidth, in_layer<L>(words[n + 1], edges >> 32));
      }
      if (const auto room = WordPack(last_layer - highest); lanes_with_sign(room | room << 32) != 0) {
        draw_outside_layers<L>(i, m, table, lane, active, words);
      }
    }
  });
  return i + 1;
}

MCSIM_INLINE void read_spare(const double* spare, StripWords& words) {
  for_packs([&](int k) MCSIM_LAMBDA { words[k / kPackWidth] = bits(load(spare + k)); });
}

/// From the words that the site's last draw kept.
template <Law L>
const Instruction* draw_spare(const Instruction* i, Machine& m) {
  const double* const spare = m.vectors + i->x[2].index;
  return draw_from<L>(i, m,
                      [&](std::ptrdiff_t lane, StripWords& words) MCSIM_LAMBDA { read_spare(spare + lane, words); });
}

/// From one block for each two lanes.
template <Law L>
const Instruction* draw_neighbours(const Instruction* i, Machine& m) {
  const DrawSite& site = m.sites[i->target];
  const WordPack step = to_words(Input<false>(m, i->x[0])[0]);
  const WordPack visit = to_words(Input<false>(m, i->x[1])[0]);
  const u64 path_high = m.base_path >> 33;
  return draw_from<L>(i, m, [&](std::ptrdiff_t lane, StripWords& words) MCSIM_LAMBDA {
    Blocks<kStripPacks / 2> blocks;
    MCSIM_UNROLL
    for (int n = 0; n < kStripPacks / 2; ++n, lane += 2L * kPackWidth) {
      blocks.set(n, even_lanes(paths_at(m, lane), paths_at(m, lane + kPackWidth)) >> 1, path_high, step, visit);
    }
    blocks.encrypt(site);
    MCSIM_UNROLL
    for (std::ptrdiff_t n = 0; n < kStripPacks / 2; ++n) {
      words[2 * n] = zip_low(blocks.first(n), blocks.second(n));
      words[2 * n + 1] = zip_high(blocks.first(n), blocks.second(n));
    }
  });
}

/// A step or a visit that all lanes share, as a counter's word.
class SharedIndex {
 public:
  MCSIM_INLINE SharedIndex(const Machine& m, Register r, int shift)
      : all_(to_words(rng::splat<Pack>(LaneInput(m, r)[0])) >> shift) {}
  MCSIM_INLINE WordPack operator[](std::ptrdiff_t /*lane*/) const { return all_; }

 private:
  WordPack all_;
};

/// One that may differ between lanes.
class OwnIndex {
 public:
  MCSIM_INLINE OwnIndex(const Machine& m, Register r, int shift)
      : all_(m, r, shift),
        lanes_(r.bank == Bank::Vectors ? m.vectors + r.index : nullptr),
        shift_(WordPack{} + shift) {}
  MCSIM_INLINE WordPack operator[](std::ptrdiff_t lane) const {
    return lanes_ != nullptr ? bits(load(lanes_ + lane) + 0x1p52) >> shift_ : all_[lane];
  }

 private:
  SharedIndex all_;
  const double* lanes_;
  WordPack shift_;
};

/// From a block for each lane, of which the `odd` ones take the second word. It is kept if there is a register for it.
template <Law L, class StepIndex, class VisitIndex>
const Instruction* draw_blocks(const Instruction* i, Machine& m, Mask odd) {
  const DrawSite& site = m.sites[i->target];
  const auto shift = [&](Pairing by) { return static_cast<Pairing>(site.pairing) == by ? 1 : 0; };
  const int path_shift = shift(Pairing::Path);
  const u64 path_high = m.base_path >> (32 + path_shift);
  const StepIndex steps(m, i->x[0], shift(Pairing::Step));
  const VisitIndex visits(m, i->x[1], shift(Pairing::Visit));
  double* const spare = i->x[2].bank == Bank::Vectors ? m.vectors + i->x[2].index : nullptr;
  return draw_from<L>(i, m, [&](std::ptrdiff_t lane, StripWords& words) MCSIM_LAMBDA {
    Blocks<kStripPacks> blocks;
    for_packs([&](int k) MCSIM_LAMBDA {
      blocks.set(k / kPackWidth, paths_at(m, lane + k) >> path_shift, path_high, steps[lane + k], visits[lane + k]);
    });
    blocks.encrypt(site);
    Pack seconds[kStripPacks];
    MCSIM_UNROLL
    for (int n = 0; n < kStripPacks; ++n) {
      words[n] = blocks.first(n);
      seconds[n] = real(blocks.second(n));
    }
    if (const u32 lanes = strip_of(odd, lane); lanes != 0) {
      for_packs([&](int k) MCSIM_LAMBDA {
        words[k / kPackWidth] = bits(blend(lanes >> k, seconds[k / kPackWidth], real(words[k / kPackWidth])));
      });
    }
    if (spare != nullptr) store_active(m, spare, lane, [&](int k) MCSIM_LAMBDA { return seconds[k / kPackWidth]; });
  });
}

/// The active lanes that take the second word of their block.
MCSIM_INLINE Mask odd_lanes(const Instruction* i, const Machine& m, Pairing pairing) {
  const auto odd = [](WordPack index) MCSIM_LAMBDA { return lanes_with_sign(index << 63); };
  if (pairing == Pairing::Path) {
    return m.active & collect(m, [&](std::ptrdiff_t lane) MCSIM_LAMBDA { return odd(paths_at(m, lane)); });
  }
  const Register r = i->x[pairing == Pairing::Step ? 0 : 1];
  if (r.bank == Bank::Scalars) return static_cast<int>(m.scalars[r.index]) % 2 != 0 ? m.active : 0;
  if (r.index == m.step_index) return m.steps_taken % 2 != 0 ? m.active : 0;
  const Input<true> index(m, r);
  return m.active & collect(m, [&](std::ptrdiff_t lane) MCSIM_LAMBDA { return odd(bits(index[lane] + 0x1p52)); });
}

template <Law L>
const Instruction* draw_word(const Instruction* i, Machine& m) {
  const auto pairing = static_cast<Pairing>(m.sites[i->target].pairing);
  const bool together = i->x[0].bank == Bank::Scalars && i->x[1].bank == Bank::Scalars;
  if (together && pairing == Pairing::Path && m.neighbours) return draw_neighbours<L>(i, m);
  const Mask odd = odd_lanes(i, m, pairing);
  if (i->x[2].bank == Bank::Vectors && odd == m.active) return draw_spare<L>(i, m);
  if (together) return draw_blocks<L, SharedIndex, SharedIndex>(i, m, odd);
  if (i->x[1].bank == Bank::Scalars) return draw_blocks<L, OwnIndex, SharedIndex>(i, m, odd);
  return draw_blocks<L, OwnIndex, OwnIndex>(i, m, odd);
}

}  // namespace mcsim::cpu::MCSIM_ISA
