#include <thrust/for_each.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>
#include <thrust/system/cuda/execution_policy.h>
#include <thrust/system_error.h>

#include <cub/block/block_reduce.cuh>
#include <cub/device/device_select.cuh>

#include "engine/cuda/device/sums.hpp"
#include "engine/cuda/toolkit/fold.hpp"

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

struct WithIndex {
  const u64* words;
  __host__ __device__ IndexedWord operator()(u64 index) const { return {index, words[index]}; }
};

struct IsNonzero {
  __device__ bool operator()(const IndexedWord& entry) const { return entry.word != 0; }
};

/// With no workspace, it only sets `bytes`.
void select_nonzero(void* workspace, std::size_t& bytes, const u64* words, std::size_t count, IndexedWord* gathered,
                    int* found, cudaStream_t stream) {
  const auto entries = thrust::make_transform_iterator(thrust::counting_iterator<u64>(0), WithIndex{words});
  check(
      cub::DeviceSelect::If(workspace, bytes, entries, gathered, found, static_cast<int>(count), IsNonzero{}, stream));
}

/// The workspace starts with the number found, padded to CUB's alignment.
constexpr std::size_t kWorkspaceHead = 256;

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

std::size_t gather_workspace(std::size_t words) {
  std::size_t bytes = 0;
  select_nonzero(nullptr, bytes, nullptr, words, nullptr, nullptr, nullptr);
  return kWorkspaceHead + bytes;
}

std::size_t gather_nonzero(const u64* words, std::size_t count, IndexedWord* gathered,
                           const DeviceArray<std::byte>& workspace, const Stream& stream) {
  std::size_t bytes = workspace.size() - kWorkspaceHead;
  select_nonzero(workspace.data() + kWorkspaceHead, bytes, words, count, gathered,
                 reinterpret_cast<int*>(workspace.data()), stream.get());
  int found = 0;
  stream.download(&found, workspace.data(), sizeof found);
  return found;
}

void fold_tally_copies(TallyCell* cells, std::size_t cells_a_copy, u32 copies, const Stream& stream) {
  try {
    thrust::for_each_n(thrust::cuda::par_nosync.on(stream.get()), thrust::counting_iterator<std::size_t>(0),
                       cells_a_copy, AddCopies{cells, cells_a_copy, copies});
  } catch (const thrust::system_error& error) {
    check(static_cast<cudaError_t>(error.code().value()));
  }
}

}  // namespace mcsim::cuda
