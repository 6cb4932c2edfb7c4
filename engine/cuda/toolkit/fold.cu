#include <thrust/copy.h>
#include <thrust/for_each.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>
#include <thrust/system/cuda/execution_policy.h>
#include <thrust/system_error.h>

#include <cub/block/block_reduce.cuh>

#include "engine/cuda/device/sums.hpp"
#include "engine/cuda/toolkit/fold.hpp"
#include "engine/cuda/toolkit/fold_details.hpp"

namespace mcsim::cuda {
namespace {

constexpr u32 kRowsAThread = 64;
constexpr u32 kTileRows = kRowsAThread * kBlockThreads;
static_assert(kRowsAThread <= 1 << kWindowTermsLog2);
/// Loads in flight in each thread.
constexpr u32 kLoads = 8;
/// How far a tile's window reaches above its first values.
constexpr double kHeadroom = 16;

struct Extent {
  double low, high;
  u32 count;

  static __device__ Extent none() { return {rng::infinity(), -rng::infinity(), 0}; }
  __device__ void add(double x) {
    if (!(rng::abs(x) < rng::infinity())) return;
    low = x < low ? x : low;
    high = x > high ? x : high;
    ++count;
  }
};

struct JoinExtents {
  __device__ Extent operator()(const Extent& a, const Extent& b) const {
    return {::fmin(a.low, b.low), ::fmax(a.high, b.high), a.count + b.count};
  }
};

/// A block folds one tile of one column, in one pass.
__global__ void __launch_bounds__(kBlockThreads) fold_tiles(const double* records, u32 rows, ColumnWords* columns) {
  using Reduce = cub::BlockReduce<Extent, kBlockThreads>;
  __shared__ Reduce::TempStorage storage;
  __shared__ ColumnWords gathered;
  __shared__ double size;

  const double* values = records + static_cast<u64>(blockIdx.x) * rows;
  const u32 begin = blockIdx.y * kTileRows + threadIdx.x;
  const u32 end = ::min((blockIdx.y + 1) * kTileRows, rows);
  double loaded[kLoads];
  const auto load = [&](u32 first) {
    MCSIM_UNROLL
    for (u32 i = 0; i < kLoads; ++i) {
      const u32 row = first + i * kBlockThreads;
      loaded[i] = row < end ? values[row] : rng::not_a_number();
    }
  };

  clear_column(gathered);
  load(begin);
  Extent extent = Extent::none();
  for (const double x : loaded) extent.add(x);
  const Extent sample = Reduce(storage).Reduce(extent, JoinExtents{});
  if (threadIdx.x == 0) size = sample.count == 0 ? 1 : ::fmax(-sample.low, sample.high) * kHeadroom;
  __syncthreads();

  Window<3> window(size);
  extent = Extent::none();
  for (u32 first = begin; first < end; load(first += kLoads * kBlockThreads)) {
    MCSIM_UNROLL
    for (const double x : loaded) {
      extent.add(x);
      if (window.holds(x)) {
        window.add(x);
      } else if (rng::abs(x) < rng::infinity()) {
        add_to_sums(gathered, x);
      }
    }
  }
  window.add_to(gathered);
  extent = Reduce(storage).Reduce(extent, JoinExtents{});
  if (threadIdx.x == 0 && extent.count > 0) {
    gathered.word[ColumnWords::kCount] = extent.count;
    widen_extremes(gathered, extent.low, extent.high);
  }
  __syncthreads();
  merge_column(columns[blockIdx.x], gathered);
}

/// Calls `algorithm`, and turns an error of Thrust's into one of ours.
template <class Algorithm>
void call_thrust(const Algorithm& algorithm) {
  try {
    algorithm();
  } catch (const thrust::system_error& error) {
    check(static_cast<cudaError_t>(error.code().value()));
  }
}

template <class T>
struct WithIndex {
  const T* items;
  __host__ __device__ Indexed<T> operator()(u64 index) const { return {index, items[index]}; }
};

struct IsInUse {
  __device__ bool operator()(const Indexed<u64>& word) const { return word.item != 0; }
  __device__ bool operator()(const Indexed<SketchCell>& cell) const { return cell.item.count != 0; }
};

/// With few copies of many cells, this loop is faster than reduce_by_key: see bench/reductions.cu.
struct AddCopies {
  TallyCell* cells;
  std::size_t cells_a_copy;
  u32 copies;

  __device__ void operator()(std::size_t cell) const {
    TallyCell sum = {0, 0};
    for (u32 copy = 0; copy < copies; ++copy) {
      const TallyCell term = cells[copy * cells_a_copy + cell];
      sum.low += term.low;
      sum.high += term.high + (sum.low < term.low ? 1 : 0);
    }
    cells[cell] = sum;
  }
};

}  // namespace

void load_fold(const Stream& stream) {
  fold_tiles<<<1, kBlockThreads, 0, stream.get()>>>(nullptr, 0, nullptr);
  check(cudaGetLastError());
}

void fold_columns(const double* records, u32 rows, ColumnWords* columns, std::size_t count, const Stream& stream) {
  if (count == 0) return;
  const dim3 tiles(static_cast<u32>(count), (rows + kTileRows - 1) / kTileRows);
  fold_tiles<<<tiles, kBlockThreads, 0, stream.get()>>>(records, rows, columns);
  check(cudaGetLastError());
}

template <class T>
std::span<const Indexed<T>> Gatherer<T>::gather(const T* items, std::size_t count, const Stream& stream) {
  const auto first = thrust::make_transform_iterator(thrust::counting_iterator<u64>(0), WithIndex<T>{items});
  std::size_t found = 0;
  call_thrust([&] {
    const auto policy = thrust::cuda::par_nosync(workspace_).on(stream.get());
    found = thrust::copy_if(policy, first, first + count, gathered_.data(), IsInUse{}) - gathered_.data();
  });
  if (on_host_.size() < found) on_host_.resize(found);
  stream.download(on_host_.data(), gathered_.data(), found * sizeof(Indexed<T>));
  return {on_host_.data(), found};
}

template class Gatherer<u64>;
template class Gatherer<SketchCell>;

void fold_tally_copies(TallyCell* cells, std::size_t cells_a_copy, u32 copies, const Stream& stream) {
  call_thrust([&] {
    thrust::for_each_n(thrust::cuda::par_nosync.on(stream.get()), thrust::counting_iterator<std::size_t>(0),
                       cells_a_copy, AddCopies{cells, cells_a_copy, copies});
  });
}

}  // namespace mcsim::cuda
