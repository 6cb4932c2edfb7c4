// The one-word draws of a kernel. They give the same values as rng::normal and rng::exponential.
#pragma once

#include "engine/cuda/device/launch.hpp"
#include "rng/ziggurat.hpp"

namespace mcsim::cuda {

using rng::Address;
using rng::Key;
using rng::Pairing;

// A kernel only has those that it uses.
__shared__ u32 normal_edges[rng::kZigguratSlots];
__shared__ u32 exponential_edges[rng::kZigguratSlots];

MCSIM_INLINE const rng::Ziggurats& ziggurats(const Launch& launch) {
  return *static_cast<const rng::Ziggurats*>(launch.ziggurats);
}

MCSIM_INLINE void load_edges(u32* edges, const rng::Ziggurat& table) {
  for (u32 i = threadIdx.x; i < rng::kZigguratSlots; i += blockDim.x) edges[i] = table.edge[i];
}

/// Saves a draw's second word in `kept`, and takes it from there if the last draw of this site was its partner.
MCSIM_INLINE u64 paired_word(const Key& key, Address at, Pairing pairing, bool follows_partner, u64& kept) {
  if (follows_partner) return kept;
  const rng::Block block = rng::philox(rng::counter(rng::pair_of(at, pairing), 0), key);
  kept = block.second;
  return pairing == Pairing::Path && rng::is_second_of_pair(at, pairing) ? block.second : block.first;
}

/// Opaque, or the compiler works with the whole word and spends instructions on its low half.
MCSIM_INLINE u32 high_word(u64 word) {
  u32 high;
  asm("{.reg .b32 low; mov.b64 {low, %0}, %1;}" : "=r"(high) : "l"(word));
  return high;
}

struct Normal {
  static MCSIM_INLINE u32 layers_end(const Launch& launch) { return launch.normal_layers_end; }
  static MCSIM_INLINE double in_layer(u64 word) {
    return rng::normal_in_layer<u64>(word, normal_edges[high_word(word) >> 20]);
  }
  static MCSIM_INLINE double outside(const Launch& launch, u64 word, const Key& key, Address at) {
    return rng::normal_outside_layers(ziggurats(launch).normal, word, key, at);
  }
};

struct Exponential {
  static MCSIM_INLINE u32 layers_end(const Launch& launch) { return launch.exponential_layers_end; }
  static MCSIM_INLINE double in_layer(u64 word) {
    return rng::exponential_in_layer<u64>(word, exponential_edges[high_word(word) >> 20]);
  }
  static MCSIM_INLINE double outside(const Launch& launch, u64, const Key& key, Address at) {
    return rng::exponential_outside_layers(ziggurats(launch).exponential, key, at);
  }
};

template <class Law>
MCSIM_INLINE double ziggurat(const Launch& launch, u64 word, const Key& key, Address at) {
  double x = Law::in_layer(word);
  if (__builtin_expect(high_word(word) >= Law::layers_end(launch), 0)) x = Law::outside(launch, word, key, at);
  return x;
}

// The draws of one site for a whole turn of steps, paths or passes, from the even one at `first`.

MCSIM_INLINE Address advanced(Address first, Pairing pairing, int count) {
  if (pairing == Pairing::Step) return {first.path, first.step + count, first.visit};
  if (pairing == Pairing::Visit) return {first.path, first.step, first.visit + count};
  return {first.path | count, first.step, first.visit};  // a turn of paths starts at a multiple of its length
}

template <int N>
MCSIM_INLINE void words_ahead(const Key& key, Address first, Pairing pairing, u64 (&words)[N]) {
  MCSIM_UNROLL
  for (int i = 0; i < N; i += 2) {
    const rng::Block block = rng::philox(rng::counter(rng::pair_of(advanced(first, pairing, i), pairing), 0), key);
    words[i] = block.first;
    words[i + 1] = block.second;
  }
}

template <int N>
MCSIM_INLINE void uniforms_ahead(const Launch&, const Key& key, Address first, Pairing pairing, double (&x)[N]) {
  u64 words[N];
  words_ahead(key, first, pairing, words);
  MCSIM_UNROLL
  for (int i = 0; i < N; ++i) x[i] = rng::uniform(words[i]);
}

template <class Law, int N>
MCSIM_INLINE void ziggurat_ahead(const Launch& launch, const Key& key, Address first, Pairing pairing, double (&x)[N]) {
  u64 words[N];
  words_ahead(key, first, pairing, words);
  u32 highest = 0;
  MCSIM_UNROLL
  for (int i = 0; i < N; ++i) {
    x[i] = Law::in_layer(words[i]);
    highest = ::max(highest, high_word(words[i]));
  }
  if (__builtin_expect(highest < Law::layers_end(launch), 1)) return;
  MCSIM_UNROLL
  for (int i = 0; i < N; ++i) {
    if (high_word(words[i]) >= Law::layers_end(launch))
      x[i] = Law::outside(launch, words[i], key, advanced(first, pairing, i));
  }
}

// For programs with too many draws to inline.

MCSIM_CALLED rng::Block called_philox(rng::Counter counter, const Key& key) { return rng::philox(counter, key); }

MCSIM_INLINE u64 called_paired_word(const Key& key, Address at, Pairing pairing, bool follows_partner, u64& kept) {
  if (follows_partner) return kept;
  const rng::Block block = called_philox(rng::counter(rng::pair_of(at, pairing), 0), key);
  kept = block.second;
  return rng::is_second_of_pair(at, pairing) ? block.second : block.first;
}

MCSIM_CALLED u64 called_word_at(const Key& key, Address at, Pairing pairing) { return rng::word_at(key, at, pairing); }

template <class Law>
MCSIM_CALLED double called_ziggurat(const Launch& launch, u64 word, const Key& key, Address at) {
  return ziggurat<Law>(launch, word, key, at);
}

}  // namespace mcsim::cuda
