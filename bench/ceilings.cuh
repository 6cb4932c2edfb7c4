// Kernels that do one thing only, so that their rates are the card's ceilings. A thread runs kChains independent
// chains, each for `turns` operations. They store a result only in a case that the compiler cannot rule out.
#pragma once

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

/// The low word and the high one. Written in C++, some products become two instructions.
__device__ inline uint2 wide_product(unsigned a, unsigned b) {
  uint2 words;
  asm("{ .reg .u64 p; mul.wide.u32 p, %2, %3; mov.b64 {%0, %1}, p; }" : "=r"(words.x), "=r"(words.y) : "r"(a), "r"(b));
  return words;
}

/// Passed as an argument, so that each is a constant operand.
struct RoundKeys {
  uint2 rounds[10];
};

/// Philox4x32-10 at two wide multiplications and two logic operations a round. Each block is the next one's counter,
/// so that no part of a round can leave the loop.
__global__ void philox_blocks(int turns, RoundKeys keys, double* sink) {
  uint4 chains[kChains];
  for (unsigned i = 0; i < kChains; ++i) chains[i] = {threadIdx.x, blockIdx.x, threadIdx.x + i, 0};
#pragma unroll 2
  for (int turn = 0; turn < turns; ++turn) {
#pragma unroll
    for (const uint2 key : keys.rounds) {
#pragma unroll
      for (uint4& c : chains) {
        const uint2 first = wide_product(c.x, 0xD2511F53), second = wide_product(c.z, 0xCD9E8D57);
        c = {second.y ^ c.y ^ key.x, second.x, first.y ^ c.w ^ key.y, first.x};
      }
    }
  }
  unsigned mixed = 0;
  for (const uint4 c : chains) mixed ^= c.x ^ c.y ^ c.z ^ c.w;
  if (mixed == 0) *sink = 0;
}

}  // namespace mcsim::bench
