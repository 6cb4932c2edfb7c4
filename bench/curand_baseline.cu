// The GPU baseline: each scenario as one fused kernel, on cuRAND's Philox and on its XORWOW.
// Usage: curand_baseline SCENARIO PATHS REPEATS. Prints a line of JSON for each generator and repeat.
// `curand_baseline ceilings` prints the card's FP64 multiply-adds and Philox blocks a second.
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cub/block/block_reduce.cuh>
#include <map>
#include <string>
#include <type_traits>

#include "bench/ceilings.cuh"
#include "bench/curand_models.cuh"
#include "bench/curand_workloads.cuh"

namespace mcsim::bench {
namespace {

constexpr std::uint64_t kSeed = 42;
/// Several waves of blocks even out the multiprocessors' finishing times.
constexpr int kWaves = 4;

__device__ Sums grand_total;

void check(cudaError_t status) {
  if (status == cudaSuccess) return;
  std::fprintf(stderr, "curand_baseline: %s\n", cudaGetErrorString(status));
  std::exit(3);
}

__device__ unsigned thread_index() { return blockIdx.x * kBlock + threadIdx.x; }

/// XORWOW's skip to a subsequence is slow, so it is done beforehand and is not timed.
__global__ void seed_xorwow(Xorwow* states) { curand_init(kSeed, thread_index(), 0, &states[thread_index()]); }

template <class T>
__device__ void add_block(T value, T* total) {
  using Reduce = cub::BlockReduce<T, kBlock>;
  __shared__ typename Reduce::TempStorage storage;
  const T sum = Reduce(storage).Sum(value);
  if (threadIdx.x == 0) atomicAdd(total, sum);
  __syncthreads();
}

template <class Rng, class Model>
__global__ void __launch_bounds__(kBlock) simulate(Model model, std::uint64_t paths, const Xorwow* seeded) {
  Rng rng;
  if constexpr (std::is_same_v<Rng, Xorwow>) {
    rng = seeded[thread_index()];
  } else {
    curand_init(kSeed, thread_index(), 0, &rng);
  }
  Sums sums;
  model(rng, Share{thread_index(), gridDim.x * kBlock, paths}, sums);
  add_block(sums.values, &grand_total.values);
  add_block(sums.squares, &grand_total.squares);
  add_block(sums.steps, &grand_total.steps);
  add_block(sums.tallied, &grand_total.tallied);
}

template <class Rng, class Model>
void measure(const char* name, std::uint64_t paths, int repeats) {
  const auto kernel = simulate<Rng, Model>;
  int processors = 0, resident = 0;
  check(cudaDeviceGetAttribute(&processors, cudaDevAttrMultiProcessorCount, 0));
  check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&resident, kernel, kBlock, 0));
  const int blocks = kWaves * processors * resident;

  Xorwow* seeded = nullptr;
  if constexpr (std::is_same_v<Rng, Xorwow>) {
    check(cudaMalloc(&seeded, sizeof(Xorwow) * blocks * kBlock));
    seed_xorwow<<<blocks, kBlock>>>(seeded);
  }
  kernel<<<blocks, kBlock>>>(Model{}, paths / 16, seeded);  // loads the kernel and raises the clock

  cudaEvent_t start, end;
  check(cudaEventCreate(&start));
  check(cudaEventCreate(&end));
  for (int repeat = 0; repeat < repeats; ++repeat) {
    Sums sums;
    check(cudaMemcpyToSymbol(grand_total, &sums, sizeof sums));
    check(cudaEventRecord(start));
    kernel<<<blocks, kBlock>>>(Model{}, paths, seeded);
    check(cudaGetLastError());
    check(cudaEventRecord(end));
    check(cudaMemcpyFromSymbol(&sums, grand_total, sizeof sums));
    float milliseconds = 0;
    check(cudaEventElapsedTime(&milliseconds, start, end));
    const double mean = sums.values / paths;
    std::printf(R"({"name": "%s", "paths": %llu, "steps": %llu, )", name, static_cast<unsigned long long>(paths),
                sums.steps);
    std::printf(R"("seconds": %g, "mean": %.17g, "stderr": %g, "tallied": %.17g})", milliseconds / 1e3, mean,
                std::sqrt((sums.squares / paths - mean * mean) / (paths - 1)), sums.tallied / paths);
    std::putchar('\n');
  }
  check(cudaEventDestroy(start));
  check(cudaEventDestroy(end));
  check(cudaFree(seeded));
}

template <class Model>
void measure_both(std::uint64_t paths, int repeats) {
  measure<Philox, Model>("cuRAND Philox", paths, repeats);
  measure<Xorwow, Model>("cuRAND XORWOW", paths, repeats);
}

/// Operations a second, in the fastest of several launches of a kernel of ceilings.cuh.
template <class Argument>
double peak_rate(void (*kernel)(int, Argument, double*), int turns, Argument argument) {
  constexpr int kBlocksAProcessor = 64, kLaunches = 8;
  int processors = 0;
  check(cudaDeviceGetAttribute(&processors, cudaDevAttrMultiProcessorCount, 0));
  const int blocks = processors * kBlocksAProcessor;
  double* sink = nullptr;
  check(cudaMalloc(&sink, sizeof(double)));
  std::chrono::duration<double> least = std::chrono::hours(1);
  for (int launch = 0; launch < kLaunches; ++launch) {
    const auto start = std::chrono::steady_clock::now();
    kernel<<<blocks, kBlock>>>(turns, argument, sink);
    check(cudaGetLastError());
    check(cudaDeviceSynchronize());
    least = std::min<decltype(least)>(least, std::chrono::steady_clock::now() - start);
  }
  check(cudaFree(sink));
  return static_cast<double>(blocks) * kBlock * kChains * turns / least.count();
}

void print_ceilings() {
  std::printf(R"({"multiply_adds": %g, "philox_blocks": %g})", peak_rate(multiply_adds, 1 << 16, 0.5),
              peak_rate(philox_blocks, 1 << 11, RoundKeys{}));  // the key does not change the time
  std::putchar('\n');
}

}  // namespace
}  // namespace mcsim::bench

int main(int argc, char** argv) {
  using namespace mcsim::bench;
  if (argc == 2 && std::string(argv[1]) == "ceilings") {
    print_ceilings();
    return 0;
  }
  const std::map<std::string, void (*)(std::uint64_t, int)> scenarios = {{"bench_european", measure_both<European>},
                                                                         {"bench_asian", measure_both<Asian>},
                                                                         {"bench_heston", measure_both<Heston>},
                                                                         {"bench_sir", measure_both<Sir>},
                                                                         {"photon_slab", measure_both<PhotonSlab>},
                                                                         {"annual_loss", measure_both<AnnualLoss>},
                                                                         {"vilar", measure_both<Vilar>},
                                                                         {"epidemic", measure_both<Epidemic>},
                                                                         {"front", measure_both<Front>},
                                                                         {"libor", measure_both<Libor>}};
  const auto paths = argc == 4 ? static_cast<std::int64_t>(std::atof(argv[2])) : 0;
  if (paths <= 0 || paths % 2 != 0 || scenarios.count(argv[1]) == 0) {
    std::fputs("usage: curand_baseline SCENARIO PATHS REPEATS, with an even number of paths. Scenarios:", stderr);
    for (const auto& [name, unused] : scenarios) std::fprintf(stderr, " %s", name.c_str());
    std::fputc('\n', stderr);
    return 2;
  }
  scenarios.at(argv[1])(paths, std::atoi(argv[3]));
}
