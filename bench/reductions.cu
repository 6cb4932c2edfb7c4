// Times each reduction that is our own against the same work done by Thrust's algorithms, and checks that the two
// agree. Usage: cmake --build build --target reductions && build/reductions
//
// The sums favour Thrust. Every value lies in [1, 2), so it gets a fixed scale and one pass. Exact sums of any doubles
// would need a further pass to choose the scale, and another for the values that do not fit it.
#include <thrust/device_vector.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/discard_iterator.h>
#include <thrust/iterator/transform_iterator.h>
#include <thrust/reduce.h>
#include <thrust/sort.h>
#include <thrust/tabulate.h>
#include <thrust/transform_reduce.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <vector>

#include "base/int128.hpp"
#include "engine/cuda/device/sums.hpp"
#include "engine/cuda/toolkit/device_totals.hpp"

namespace mcsim::cuda {
namespace {

constexpr u32 kValues = 1 << 26;  // As many as a worker's record buffer holds.

template <class F>
auto each_index(F f) {
  return thrust::make_transform_iterator(thrust::counting_iterator<u32>(0), f);
}

struct Quotient {
  u32 divisor;
  __host__ __device__ u32 operator()(u32 i) const { return i / divisor; }
};

struct Scrambled {
  __device__ double operator()(u64 i) const { return rng::real(rng::bits(1.0) | i * 0x9e3779b97f4a7c15ULL >> 12); }
};

/// In units of 2^-52, and of its square for the products.
struct Sums {
  UInt128 first, second, products_low, products_high;
  double low, high;
  u64 count;
};

/// With a distance of 0, the terms of a column's moments. Otherwise those of a pair of columns that far apart.
template <bool kPair>
struct Terms {
  const double* values;
  u32 distance;
  __host__ __device__ Sums operator()(u32 i) const {
    const auto a = static_cast<u64>(values[i] * 0x1p52);
    const auto b = kPair ? static_cast<u64>(values[i + distance] * 0x1p52) : a;
    const UInt128 product = UInt128{a} * b;
    return {a, kPair ? b : 0, static_cast<u64>(product), product >> 64, values[i], values[i], 1};
  }
};

struct Merge {
  __device__ Sums operator()(const Sums& a, const Sums& b) const {
    return {a.first + b.first,
            a.second + b.second,
            a.products_low + b.products_low,
            a.products_high + b.products_high,
            ::fmin(a.low, b.low),
            ::fmax(a.high, b.high),
            a.count + b.count};
  }
  __device__ SketchCell operator()(const SketchCell& a, const SketchCell& b) const {
    return {a.count + b.count, a.offsets + b.offsets, ::max(a.highest, b.highest),
            ::max(a.minus_lowest, b.minus_lowest)};
  }
  __device__ UInt128 operator()(UInt128 a, UInt128 b) const { return a + b; }
};

struct BinOf {
  SketchPiece piece;
  __device__ int operator()(double x) const { return place_in(piece, x).bin; }
};

struct CellOf {
  SketchPiece piece;
  __device__ SketchCell operator()(double x) const {
    return {1, place_in(piece, x).offset, order_key(x), order_key(-x)};
  }
};

struct CopyOfCell {
  const UInt128* cells;
  u32 cells_a_copy, copies;
  __host__ __device__ UInt128 operator()(u32 i) const { return cells[i % copies * cells_a_copy + i / copies]; }
};

template <class T>
T* raw(thrust::device_vector<T>& array) {
  return thrust::raw_pointer_cast(array.data());
}

void require_agreement(bool agree) {
  if (agree) return;
  std::puts("the two results differ");
  std::exit(1);
}

class Benchmark {
 public:
  Benchmark() { thrust::tabulate(values_.begin(), values_.end(), Scrambled{}); }

  template <bool kPair>
  void sums(u32 count) {
    const u32 rows = kValues / (kPair ? 2 : 1) / count;
    std::vector<Folds::Pair> pairs;
    for (u32 i = 0; kPair && i < count; ++i) pairs.push_back({static_cast<int>(i), static_cast<int>(i + count)});
    DeviceColumns columns(count, stream_);
    DevicePairs pair_sums(pairs, stream_);
    const double ours = time([&] {
      kPair ? pair_sums.clear() : columns.clear();
      kPair ? pair_sums.add(raw(values_), rows) : columns.add(raw(values_), rows);
    });

    const auto terms = each_index(Terms<kPair>{raw(values_), count * rows});
    thrust::device_vector<Sums> by_key(count);
    const auto keys = each_index(Quotient{rows});
    const double keyed = time([&] {
      thrust::reduce_by_key(policy(), keys, keys + count * rows, terms, thrust::discard_iterator<>(), by_key.begin(),
                            thrust::equal_to<u32>(), Merge{});
    });
    const double one_by_one = time([&] {
      for (u32 i = 0; i < count; ++i) {
        thrust::reduce(policy(), terms + i * rows, terms + (i + 1) * rows, Sums{.low = 2}, Merge{});
      }
    });
    std::vector<Moments> moments;
    std::vector<PairSums> found;
    kPair ? pair_sums.drain(found) : static_cast<void>(columns.drain(moments));
    const Sums last = by_key.back();
    require_agreement((kPair ? found.back().first : moments.back().sum).value() ==
                      static_cast<double>(last.first) * 0x1p-52);
    report(kPair ? "pairs" : "columns", count, ours, keyed < one_by_one ? "reduce_by_key" : "reduce",
           std::min(keyed, one_by_one));
  }

  void sketch(int bins_log2) {
    const int bins = 1 << bins_log2;
    const SketchPiece piece{.centre = 1, .shift = 52 - bins_log2, .last_run = bins};
    DeviceSketches sketches({{0, SketchPlan{{piece}, bins + 1}}}, stream_);
    const double ours = time([&] {
      sketches.clear();
      sketches.add(raw(values_), kValues);
    });
    thrust::device_vector<double> sorted(kValues);
    thrust::device_vector<unsigned short> keys(kValues);
    thrust::device_vector<SketchCell> cells(bins + 1);
    const double theirs = time([&] {
      thrust::copy(policy(), values_.begin(), values_.end(), sorted.begin());
      thrust::transform(policy(), values_.begin(), values_.end(), keys.begin(), BinOf{piece});
      thrust::sort_by_key(policy(), keys.begin(), keys.end(), sorted.begin());
      thrust::reduce_by_key(policy(), keys.begin(), keys.end(),
                            thrust::make_transform_iterator(raw(sorted), CellOf{piece}), thrust::discard_iterator<>(),
                            cells.begin(), thrust::equal_to<int>(), Merge{});
    });
    const SketchBin bin = sketches.collect().front().bins.at(1);
    const SketchCell cell = cells[1];
    require_agreement(bin.count == cell.count && bin.offsets == cell.offsets);
    report("sketch, bins", bins, ours, "sort_by_key, reduce_by_key", theirs);
  }

  void tally(u32 cells, u32 copies) {
    thrust::device_vector<UInt128> all(cells * copies, ~0ULL), sums(cells);
    const auto keys = each_index(Quotient{copies});
    const double theirs = time([&] {
      thrust::reduce_by_key(policy(), keys, keys + cells * copies, each_index(CopyOfCell{raw(all), cells, copies}),
                            thrust::discard_iterator<>(), sums.begin(), thrust::equal_to<u32>(), Merge{});
    });
    const auto fold = [&] { fold_tally_copies(reinterpret_cast<TallyCell*>(raw(all)), cells, copies, stream_); };
    fold();
    stream_.wait();
    require_agreement(UInt128{all[cells - 1]} == UInt128{sums.back()});
    report("tally, cells", cells, time(fold), "reduce_by_key", theirs);
  }

 private:
  auto policy() -> decltype(thrust::cuda::par_nosync(std::declval<Workspace&>()).on(nullptr)) {
    return thrust::cuda::par_nosync(workspace_).on(stream_.get());
  }

  /// The median of 11 runs, in microseconds until the card is idle.
  template <class Work>
  double time(const Work& work) {
    std::vector<double> times(11);
    for (double& elapsed : times) {
      check(cudaDeviceSynchronize());
      const auto start = std::chrono::steady_clock::now();
      work();
      check(cudaStreamSynchronize(stream_.get()));
      elapsed = std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start).count();
    }
    std::ranges::sort(times);
    return times[times.size() / 2];
  }

  static void report(const char* what, u32 count, double ours, const char* algorithm, double theirs) {
    std::printf("%-13s %6u   ours %6.0f us   Thrust %6.0f us (%s)\n", what, count, ours, theirs, algorithm);
  }

  Stream stream_;
  Workspace workspace_;
  thrust::device_vector<double> values_ = thrust::device_vector<double>(kValues);
};

}  // namespace
}  // namespace mcsim::cuda

int main() {
  mcsim::cuda::Benchmark benchmark;
  for (const unsigned count : {1, 16, 1024}) benchmark.sums<false>(count);
  for (const unsigned count : {1, 16, 1024}) benchmark.sums<true>(count);
  for (const int bins_log2 : {6, 15}) benchmark.sketch(bins_log2);
  // A tally has 32 batches of each bin, and as many copies as fit in 4 MB, up to 256.
  for (const auto [cells, copies] : {std::pair{97U, 256U}, {3233U, 64U}, {32033U, 8U}}) benchmark.tally(cells, copies);
}
