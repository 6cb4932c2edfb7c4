#include <curand_kernel.h>

#include "rng/philox.hpp"
#include "tests/engine/cuda/curand_words.hpp"

namespace mcsim::test {
namespace {

using rng::u32;
using rng::u64;

__device__ int unlike_blocks;

/// cuRAND's seed is the key, its subsequence the counter's upper half, and its offset counts 32-bit words.
__global__ void compare_with_curand(u64 key_offset) {
  const u64 i = blockIdx.x * blockDim.x + threadIdx.x;
  const u64 key = i * 0x9e3779b97f4a7c15ULL;
  const u64 upper = i * 0xd1342543de82ef95ULL;
  const u64 lower = i * 0xaf251af3b0f025b5ULL >> 2;
  curandStatePhilox4_32_10_t state;
  curand_init(key, upper, 4 * lower, &state);
  const uint4 theirs = curand4(&state);
  const rng::Block ours =
      rng::philox({u32(lower), u32(lower >> 32), u32(upper), u32(upper >> 32)}, rng::expand_key(key + key_offset));
  if (ours.first != (u64(theirs.y) << 32 | theirs.x) || ours.second != (u64(theirs.w) << 32 | theirs.z)) {
    atomicAdd(&unlike_blocks, 1);
  }
}

}  // namespace

int blocks_unlike_curand(std::uint64_t key_offset) {
  int count = 0;
  cudaMemcpyToSymbol(unlike_blocks, &count, sizeof count);
  compare_with_curand<<<256, 256>>>(key_offset);
  cudaMemcpyFromSymbol(&count, unlike_blocks, sizeof count);
  return cudaGetLastError() == cudaSuccess ? count : -1;
}

}  // namespace mcsim::test
