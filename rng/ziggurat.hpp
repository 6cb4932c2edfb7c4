// Normals and exponentials from a ziggurat whose layers lie wholly under the density (McFarland, "A modified ziggurat
// algorithm", 2016). The top 12 bits of a word pick a layer and the low 52 a place in it: one lookup, one product.
// The few slots that have no layer stand for the slivers beside the layers and the tail, which are drawn by rejection.
#pragma once

#include "rng/address.hpp"
#include "rng/math.hpp"

namespace mcsim::rng::inline MCSIM_ISA {

inline constexpr int kZigguratSlots = 4096;

/// Built by ziggurats() in ziggurat_tables.hpp. Plain data, the same for every instruction set and for the GPU.
struct Ziggurat {
  /// A box around what a band leaves uncovered, and its entry in the alias table over the boxes' areas.
  /// Box 0 is the tail: its roof is height * exp(-(x - left) / width).
  struct Box {
    double left, width, bottom, height;
    u32 keep, alias;
  };
  /// The high word of each layer's width. The low word is zero by construction, which halves the hot table.
  u32 edge[kZigguratSlots];
  u32 layers;
  Box box[kZigguratSlots];
};

struct Ziggurats {
  Ziggurat normal, exponential;
};

template <class U>
MCSIM_INLINE U ziggurat_slot(U word) {
  return word >> 52;
}

/// The value of a word whose slot is a layer. `edge` is that layer's entry, widened to the type of the word.
template <class U>
MCSIM_INLINE auto normal_in_layer(U word, U edge) {
  return real(edge << 32) * (with_exponent<0x400>(word) - 3.0);
}

template <class U>
MCSIM_INLINE auto exponential_in_layer(U word, U edge) {
  return real(edge << 32) * uniform(word);
}

/// The density on x >= 0, scaled to 1 at 0.
MCSIM_INLINE double ziggurat_density(bool is_normal, double x) { return exp(is_normal ? -0.5 * x * x : -x); }

/// A point under the density and outside the layers. Each attempt picks a box afresh, by its area, so the slivers' own
/// areas are never needed. Takes about two blocks.
MCSIM_INLINE double outside_layers(const Ziggurat& table, bool is_normal, Attempts& attempts) {
  while (true) {
    const Block block = attempts.next();
    u32 index = static_cast<u32>(ziggurat_slot(block.first));
    if (static_cast<u32>(block.second >> 32) >= table.box[index].keep) index = table.box[index].alias;
    const Ziggurat::Box& box = table.box[index];
    const double across = uniform(block.first);
    const double up = (static_cast<u32>(block.second) + 0.5) * 0x1p-32 * box.height;
    const double x = fma(box.width, index == 0 ? -log(across) : across, box.left);
    const double y = index == 0 ? up * across : box.bottom + up;
    if (y < ziggurat_density(is_normal, x) && (index != 0 || y < table.box[1].bottom)) return x;
  }
}

/// For a word whose slot is no layer: about 3 in 4096.
MCSIM_CALLED double normal_outside_layers(const Ziggurat& table, u64 word, const Key& key, Address at) {
  Attempts attempts(key, at);
  const double x = outside_layers(table, true, attempts);
  return (word >> 51 & 1) != 0 ? x : -x;
}

MCSIM_CALLED double exponential_outside_layers(const Ziggurat& table, const Key& key, Address at) {
  Attempts attempts(key, at);
  return outside_layers(table, false, attempts);
}

/// The standard normal of the draw at `at`, whose word is `word`.
MCSIM_INLINE double normal(const Ziggurat& table, u64 word, const Key& key, Address at) {
  const u64 slot = ziggurat_slot(word);
  return slot < table.layers ? normal_in_layer<u64>(word, table.edge[slot])
                             : normal_outside_layers(table, word, key, at);
}

/// Above 0, with mean 1.
MCSIM_INLINE double exponential(const Ziggurat& table, u64 word, const Key& key, Address at) {
  const u64 slot = ziggurat_slot(word);
  return slot < table.layers ? exponential_in_layer<u64>(word, table.edge[slot])
                             : exponential_outside_layers(table, key, at);
}

/// A standard normal inside a rejection sampler, from a word of one of its attempts.
MCSIM_INLINE double normal(const Ziggurat& table, u64 word, Attempts& attempts) {
  const u64 slot = ziggurat_slot(word);
  if (slot < table.layers) return normal_in_layer<u64>(word, table.edge[slot]);
  const double x = outside_layers(table, true, attempts);
  return (word >> 51 & 1) != 0 ? x : -x;
}

MCSIM_INLINE double exponential(const Ziggurat& table, u64 word, Attempts& attempts) {
  const u64 slot = ziggurat_slot(word);
  return slot < table.layers ? exponential_in_layer<u64>(word, table.edge[slot])
                             : outside_layers(table, false, attempts);
}

}  // namespace mcsim::rng::inline MCSIM_ISA
