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
  for (u32 i = threadIdx.x; i < rng::kZigguratSlots; i += kBlockThreads) edges[i] = table.edge[i];
}

/// Saves a draw's second word in `kept`, and takes it from there if the last draw of this site was its partner.
MCSIM_INLINE u64 paired_word(const Key& key, Address at, Pairing pairing, bool follows_partner, u64& kept) {
  if (follows_partner) return kept;
  const rng::Block block = rng::philox(rng::counter(rng::pair_of(at, pairing), 0), key);
  kept = block.second;
  return pairing == Pairing::Path && rng::is_second_of_pair(at, pairing) ? block.second : block.first;
}

MCSIM_INLINE double normal(const Launch& launch, u64 word, const Key& key, Address at) {
  double x = rng::normal_in_layer<u64>(word, normal_edges[rng::ziggurat_slot(word)]);
  if (__builtin_expect(static_cast<u32>(word >> 32) >= launch.normal_layers_end, 0)) {
    x = rng::normal_outside_layers(ziggurats(launch).normal, word, key, at);
  }
  return x;
}

MCSIM_INLINE double exponential(const Launch& launch, u64 word, const Key& key, Address at) {
  double x = rng::exponential_in_layer<u64>(word, exponential_edges[rng::ziggurat_slot(word)]);
  if (__builtin_expect(static_cast<u32>(word >> 32) >= launch.exponential_layers_end, 0)) {
    x = rng::exponential_outside_layers(ziggurats(launch).exponential, key, at);
  }
  return x;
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

MCSIM_CALLED double called_normal(const Launch& launch, u64 word, const Key& key, Address at) {
  return normal(launch, word, key, at);
}

MCSIM_CALLED double called_exponential(const Launch& launch, u64 word, const Key& key, Address at) {
  return exponential(launch, word, key, at);
}

}  // namespace mcsim::cuda
