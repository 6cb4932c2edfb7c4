#include <algorithm>

#include "engine/cuda/device/sums.hpp"
#include "engine/cuda/toolkit/fold_details.hpp"

namespace mcsim::cuda {
namespace {

/// A block folds this many rows of one pair.
constexpr u32 kSliceRows = 64 * kBlockThreads;
static_assert(kSliceRows / kBlockThreads <= 1 << kWindowTermsLog2);

__device__ u32 slice_begin() { return blockIdx.y * kSliceRows + threadIdx.x; }
__device__ u32 slice_end(u32 rows) { return ::min((blockIdx.y + 1) * kSliceRows, rows); }
__device__ bool is_counted(double x) { return rng::abs(x) < rng::infinity(); }

dim3 slices_of(std::size_t folds, u32 rows) { return {static_cast<u32>(folds), (rows + kSliceRows - 1) / kSliceRows}; }

/// A window a little above the slice's first values. Called by a whole block; `largest` starts at 0.
__device__ Window<3> window_for(const double* values, u32 rows, u32& largest) {
  constexpr u32 kSampleRows = 8 * kBlockThreads;
  constexpr double kReach = 16;
  u32 own = 0;
  for (u32 row = slice_begin(); row < ::min(slice_begin() + kSampleRows, rows); row += kBlockThreads) {
    if (is_counted(values[row])) own = ::max(own, static_cast<u32>(rng::bits(rng::abs(values[row])) >> 32));
  }
  atomicMax(&largest, own);
  __syncthreads();
  return Window<3>(largest == 0 ? 1 : rng::real(static_cast<u64>(largest) << 32) * kReach);
}

__global__ void __launch_bounds__(kBlockThreads)
    fold_pair_slices(const double* records, u32 rows, const ColumnPair* pairs, ColumnWords* words) {
  __shared__ ColumnWords gathered[2];
  __shared__ u32 largest[2];
  if (rows == 0) return;
  for (ColumnWords& column : gathered) clear_column(column);
  if (threadIdx.x < 2) largest[threadIdx.x] = 0;
  __syncthreads();

  const double* first = records + static_cast<u64>(pairs[blockIdx.x].first) * rows;
  const double* second = records + static_cast<u64>(pairs[blockIdx.x].second) * rows;
  const Window<3> first_window = window_for(first, rows, largest[0]);
  const Window<3> second_window = window_for(second, rows, largest[1]);
  // A product of values in these windows has the bounds of a square.
  Cascade<2> first_sum(first_window.top());
  Cascade<2> second_sum(second_window.top());
  Cascade<3> products(first_window.top() + second_window.top());
  Cascade<3> product_errors(first_window.top() + second_window.top() - 54);
  int count = 0;
#pragma unroll 4
  for (u32 row = slice_begin(); row < slice_end(rows); row += kBlockThreads) {
    const double a = first[row];
    const double b = second[row];
    if (!is_counted(a) || !is_counted(b)) continue;
    ++count;
    if (first_window.holds(a) && second_window.holds(b)) {
      first_sum.add(a);
      second_sum.add(b);
      products.add(a * b);
      product_errors.add(rng::fma(a, b, -(a * b)));
    } else {
      add_to_sum(gathered[0], a);
      add_to_sum(gathered[1], b);
      add_to_squares(gathered[0], a, b);
    }
  }
  first_sum.add_to(gathered[0].word + ColumnWords::kSum, ColumnWords::kSumLowest);
  second_sum.add_to(gathered[1].word + ColumnWords::kSum, ColumnWords::kSumLowest);
  products.add_to(gathered[0].word + ColumnWords::kSquares, ColumnWords::kSquaresLowest);
  product_errors.add_to(gathered[0].word + ColumnWords::kSquares, ColumnWords::kSquaresLowest);
  add_warp_to_digits(gathered[0].word + ColumnWords::kCount, 0, count);
  __syncthreads();
  for (u32 i = 0; i < 2; ++i) merge_column(words[2 * blockIdx.x + i], gathered[i]);
}

/// A stale read can only be too low, which costs an atomic and no more.
__device__ void raise_key(u64& key, u64 to) {
  if (*static_cast<volatile u64*>(&key) < to) atomicMax(&key, to);
}

__device__ void add_to_sketch_cell(SketchCell& cell, u32 count, u32 offsets, u64 highest, u64 minus_lowest) {
  atomicAdd(&cell.count, u64{count});
  if (offsets != 0) atomicAdd(&cell.offsets, u64{offsets});
  raise_key(cell.highest, highest);
  raise_key(cell.minus_lowest, minus_lowest);
}

constexpr int kSketchThreads = 1024;
constexpr u32 kMostSlots = 4096;
constexpr std::size_t kSlotBytes = 2 * sizeof(u64) + 3 * sizeof(u32);

/// A block folds `slice_rows` rows of one sketch. A bin takes the slot bin % slots of shared memory if it comes first.
/// So all the bins of a small sketch have one. In a large one the popular bins do, and the rest are too many to
/// contend.
__global__ void __launch_bounds__(kSketchThreads)
    fold_sketch_slices(const double* records, u32 rows, u32 slice_rows, const SketchLayout* sketches,
                       const SketchPiece* pieces, SketchCell* cells, u32 slots) {
  constexpr u32 kVacant = ~0U;
  extern __shared__ u64 highest[];
  u64* const minus_lowest = highest + slots;
  u32* const bins = reinterpret_cast<u32*>(minus_lowest + slots);
  u32 *const counts = bins + slots, *const offsets = counts + slots;
  if (rows == 0) return;
  for (u32 slot = threadIdx.x; slot < slots; slot += kSketchThreads) {
    bins[slot] = kVacant;
    counts[slot] = offsets[slot] = 0;
    highest[slot] = minus_lowest[slot] = 0;
  }
  __syncthreads();

  // The slices of one sketch run together, so that its cells stay in the cache.
  const u32 slices = (rows - 1) / slice_rows + 1, first = blockIdx.x % slices * slice_rows;
  const SketchLayout sketch = sketches[blockIdx.x / slices];
  const double* values = records + static_cast<u64>(sketch.column) * rows;
  cells += sketch.first_cell;
  const u32 end = ::min(first + slice_rows, rows);
  for (u32 row = first + threadIdx.x; row < end; row += kSketchThreads) {
    const double x = __ldcs(values + row);
    if (!is_counted(x)) continue;
    const SketchPlace place = place_in(piece_of(pieces + sketch.first_piece, sketch.piece_count, x), x);
    const u32 bin = sketch.batch_column < 0
                        ? place.bin
                        : cell_of(place.bin, records[static_cast<u64>(sketch.batch_column) * rows + row]);
    const u32 slot = bin & (slots - 1);
    u32 holder = *static_cast<volatile u32*>(bins + slot);
    if (holder == kVacant) holder = atomicCAS(bins + slot, kVacant, bin);
    if (holder != kVacant && holder != bin) {
      add_to_sketch_cell(cells[bin], 1, place.offset, order_key(x), order_key(-x));
      continue;
    }
    atomicAdd(counts + slot, 1U);
    const bool carries = place.offset != 0 && atomicAdd(offsets + slot, place.offset) > ~place.offset;
    if (carries) atomicAdd(&cells[bin].offsets, 1ULL << 32);
    raise_key(highest[slot], order_key(x));
    raise_key(minus_lowest[slot], order_key(-x));
  }
  __syncthreads();
  for (u32 slot = threadIdx.x; slot < slots; slot += kSketchThreads) {
    if (bins[slot] == kVacant) continue;
    add_to_sketch_cell(cells[bins[slot]], counts[slot], offsets[slot], highest[slot], minus_lowest[slot]);
  }
}

/// Gives as many slots as the current card's shared memory holds.
u32 sketch_slots() {
  int device = 0, bytes = 0;
  check(cudaGetDevice(&device));
  check(cudaDeviceGetAttribute(&bytes, cudaDevAttrMaxSharedMemoryPerBlockOptin, device));
  u32 slots = kMostSlots;
  while (slots * kSlotBytes > static_cast<std::size_t>(bytes)) slots /= 2;
  return slots;
}

}  // namespace

void load_detail_folds(const Stream& stream) {
  fold_pair_slices<<<1, kBlockThreads, 0, stream.get()>>>(nullptr, 0, nullptr, nullptr);
  check(cudaFuncSetAttribute(fold_sketch_slices, cudaFuncAttributeMaxDynamicSharedMemorySize,
                             static_cast<int>(sketch_slots() * kSlotBytes)));
  fold_sketch_slices<<<1, kSketchThreads, 0, stream.get()>>>(nullptr, 0, 0, nullptr, nullptr, nullptr, 0);
  check(cudaGetLastError());
}

void fold_pairs(const double* records, u32 rows, const ColumnPair* pairs, std::size_t count, ColumnWords* words,
                const Stream& stream) {
  if (count == 0) return;
  fold_pair_slices<<<slices_of(count, rows), kBlockThreads, 0, stream.get()>>>(records, rows, pairs, words);
  check(cudaGetLastError());
}

void fold_sketches(const double* records, u32 rows, const DeviceArray<SketchLayout>& sketches,
                   const SketchPiece* pieces, SketchCell* cells, const Stream& stream) {
  if (sketches.size() == 0) return;
  // Long slices empty their slots seldom, but there must be enough of them to fill the card.
  constexpr u64 kEnoughBlocks = 1024;
  const auto slice_rows =
      static_cast<u32>(std::clamp<u64>(rows * sketches.size() / kEnoughBlocks, kSliceRows, std::max(rows, kSliceRows)));
  const auto blocks = static_cast<u32>(sketches.size() * ((rows - 1) / slice_rows + 1));
  const u32 slots = sketch_slots();
  fold_sketch_slices<<<blocks, kSketchThreads, slots * kSlotBytes, stream.get()>>>(
      records, rows, slice_rows, sketches.data(), pieces, cells, slots);
  check(cudaGetLastError());
}

}  // namespace mcsim::cuda
