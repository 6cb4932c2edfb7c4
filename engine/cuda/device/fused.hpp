// The fused route: a thread sums its paths' values in registers, and no record is written.
#pragma once

#include "engine/cuda/device/chunks.hpp"

namespace mcsim::cuda {

/// For a value that registers do not take. A launch that is given a record buffer has empty bounds, so all of its
/// values come here, and the same kernel serves the general route.
MCSIM_CALLED void add_missed(double* record, ColumnWords& column, double x) {
  if (record != nullptr) {
    *record = x;
  } else if (!rng::is_nan(x)) {
    add_to_sums(column, x);
    widen_extremes(column, x, x);
    atomicAdd(column.word + ColumnWords::kCount, 1ULL);
    atomicAdd(column.word + ColumnWords::kMisses, 1ULL);
  }
}

/// The sums over one chunk of rows. A value within its column's bounds cannot be a new extreme, so none is kept.
template <class Path>
class FusedSums {
 public:
  MCSIM_INLINE FusedSums(Path& path, ColumnWords* gathered) : path_(path), gathered_(gathered) {
    MCSIM_UNROLL
    for (int c = 0; c < kColumns; ++c) {
      const Bounds bounds = path.launch.bounds[c];
      windows_[c] = Window<2>(::fmax(rng::abs(bounds.low), rng::abs(bounds.high)));
    }
  }

  /// One branch guards all that is unusual. Paths outside the range run too: they are short and change nothing.
  MCSIM_INLINE void run_turn(int first_row) {
    double values[kTurn][kColumns];
    bool failed[kTurn];
    bool usual = (first_row >= 0) & (first_row + kTurn <= static_cast<int>(path_.launch.rows));
    path_.row = first_row;
    path_.look_ahead(0);
    MCSIM_UNROLL
    for (int slot = 0; slot < kTurn; ++slot) {
      path_.row = first_row + slot;
      path_.follows_partner = slot % 2 == 1;
      path_.failed = false;
      path_.init(slot);
      path_.finish(slot);
      failed[slot] = path_.failed;
      usual &= !path_.failed;
      MCSIM_UNROLL
      for (int c = 0; c < kColumns; ++c) {
        values[slot][c] = path_.held[c];
        usual &= fits(c, path_.held[c]);
      }
    }
    if (__builtin_expect(!usual, 0)) {
      MCSIM_UNROLL
      for (int slot = 0; slot < kTurn; ++slot) take_out_unusual(first_row + slot, failed[slot], values[slot]);
    }
    MCSIM_UNROLL
    for (int c = 0; c < kColumns; ++c) {
      counts_[c] += kTurn;
      MCSIM_UNROLL
      for (int slot = 0; slot < kTurn; ++slot) windows_[c].add(values[slot][c]);
    }
  }

  /// Called by a whole warp.
  MCSIM_INLINE void flush() const {
    MCSIM_UNROLL
    for (int c = 0; c < kColumns; ++c) {
      windows_[c].add_to(gathered_[c]);
      add_warp_to_digits(gathered_[c].word + ColumnWords::kCount, 0, counts_[c]);
    }
  }

 private:
  static constexpr int kTurn = Path::kPathsATurn;
  static constexpr int kColumns = Path::kColumns;

  MCSIM_INLINE bool fits(int c, double x) const {
    return (x >= path_.launch.bounds[c].low) & (x <= path_.launch.bounds[c].high) & windows_[c].reaches_down_to(x);
  }

  /// Deals with what the windows must not get, and leaves uncounted zeros in its place.
  MCSIM_INLINE void take_out_unusual(int row, bool failed, double (&values)[kColumns]) {
    path_.row = row;
    const bool in_range = path_.row < path_.launch.rows;
    MCSIM_UNROLL
    for (int c = 0; c < kColumns; ++c)
      failed |= (Path::kFiniteColumns >> c & 1) != 0 && !(rng::abs(values[c]) < rng::infinity());
    if (in_range && failed) path_.report_failure();
    MCSIM_UNROLL
    for (int c = 0; c < kColumns; ++c) {
      if (in_range && !failed) {
        if (fits(c, values[c])) continue;
        add_missed(path_.launch.records == nullptr ? nullptr : &path_.recorded(c), gathered_[c], values[c]);
      }
      values[c] = 0;
      --counts_[c];
    }
  }

  Path& path_;
  ColumnWords* gathered_;
  Window<2> windows_[kColumns];
  int counts_[kColumns] = {};
};

template <class Path>
MCSIM_INLINE void run_fused(Path& path) {
  constexpr int kTurn = Path::kPathsATurn;
  __shared__ ColumnWords gathered[Path::kColumns];
  for (ColumnWords& column : gathered) clear_column(column);
  __syncthreads();
  for (Rows rows; __any_sync(kAllLanes, !(rows = take_chunk<kTurn>(path.launch)).empty());) {
    FusedSums<Path> sums(path, gathered);
#pragma unroll 1
    for (int row = rows.begin + kTurn * lane(); __any_sync(kAllLanes, row < rows.end); row += kTurn * kWarp)
      sums.run_turn(row);
    if (path.launch.records == nullptr) sums.flush();
  }
  __syncthreads();
  for (int c = 0; c < Path::kColumns; ++c) merge_column(path.launch.columns[c], gathered[c]);
}

}  // namespace mcsim::cuda
