// Kernels that do one thing only, so that their rates are the card's ceilings. A thread runs kChains independent
// chains, each for `turns` operations. They store a result only in a case that the compiler cannot rule out.
#pragma once

#include "rng/philox.hpp"

namespace mcsim::bench {

constexpr int kChains = 4;

__global__ void multiply_adds(int turns, double factor, double* sink) {
  double chains[kChains];
  for (int i = 0; i < kChains; ++i) chains[i] = threadIdx.x + i;
#pragma unroll 64
  for (int turn = 0; turn < turns; ++turn) {
    for (double& x : chains) x = fma(x, factor, 1.0);
  }
  double sum = 0;
  for (const double x : chains) sum += x;
  if (sum < 0) *sink = sum;
}

/// Each block is the next one's counter, so that no part of a round can leave the loop.
__global__ void philox_blocks(int turns, rng::Key key, double* sink) {
  rng::Block chains[kChains];
  for (unsigned i = 0; i < kChains; ++i) chains[i] = {blockIdx.x * blockDim.x + threadIdx.x, i};
#pragma unroll 4
  for (int turn = 0; turn < turns; ++turn) {
#pragma unroll
    for (auto& block : chains) {
      const auto [first, second] = block;
      block = rng::philox({static_cast<unsigned>(first), static_cast<unsigned>(first >> 32),
                           static_cast<unsigned>(second), static_cast<unsigned>(second >> 32)},
                          key);
    }
  }
  unsigned long long mixed = 0;
  for (const auto& block : chains) mixed ^= block.first ^ block.second;
  if (mixed == 0) *sink = 0;
}

}  // namespace mcsim::bench
