// Measures a card's rate in double precision, and tells which cards the precompiled kernels serve.
#include <algorithm>
#include <chrono>

#include "engine/cuda/cuda_backend.hpp"
#include "engine/cuda/toolkit/runtime.hpp"

namespace mcsim::cuda {
namespace {

constexpr int kChains = 8;
constexpr int kBlocksAMultiprocessor = 8;
constexpr double kLeastSeconds = 2e-3;

__global__ void multiply_add(int turns, double factor, double* sink) {
  double chains[kChains];
  for (int i = 0; i < kChains; ++i) chains[i] = threadIdx.x + i;
#pragma unroll 16
  for (int turn = 0; turn < turns; ++turn) {
    for (double& x : chains) x = fma(x, factor, 1.0);
  }
  double sum = 0;
  for (const double x : chains) sum += x;
  if (sum < 0) *sink = sum;  // never, but the compiler cannot tell
}

}  // namespace

int least_architecture() { return std::min({__CUDA_ARCH_LIST__}) / 10; }

double multiply_adds_per_second(const Device& device) {
  check(cudaSetDevice(device.index));
  const int blocks = device.multiprocessors * kBlocksAMultiprocessor;
  const Stream stream;
  const auto seconds_for = [&](int turns) {
    const auto start = std::chrono::steady_clock::now();
    multiply_add<<<blocks, kBlockThreads, 0, stream.get()>>>(turns, 0.5, nullptr);
    check(cudaGetLastError());
    check(cudaStreamSynchronize(stream.get()));
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  };
  seconds_for(0);  // loads the kernel
  int turns = 256;
  while (seconds_for(turns) < kLeastSeconds) turns *= 4;
  return static_cast<double>(blocks) * kBlockThreads * kChains * turns / seconds_for(turns);
}

}  // namespace mcsim::cuda
