// The integer sums that kernels add to, and their way to the host.
#pragma once

#include <optional>
#include <vector>

#include "engine/cuda/plan.hpp"
#include "engine/cuda/toolkit/fold.hpp"
#include "engine/cuda/toolkit/fold_details.hpp"

namespace mcsim::cuda {

/// By these paths of a job whose paths have this many steps at most.
u64 steps_taken(const Plan& plan, const LaunchStatus& status, u64 paths, int steps);

class DeviceColumns {
 public:
  /// The digits have room for this many values a column between drains.
  static constexpr u64 kCapacity = 1ULL << 30;

  DeviceColumns(int columns, const Stream& stream);

  /// Drops the sums, and keeps the memory unless so many columns need more.
  void resize(std::size_t columns);
  std::size_t size() const { return size_; }
  ColumnWords* words() const { return words_.data(); }
  void clear() const { stream_.zero(words_.data(), size_ * sizeof(ColumnWords)); }
  /// Adds records[column][row], which are on the device.
  void add(const double* records, u32 rows) const { fold_columns(records, rows, words(), size(), stream_); }
  /// Moves the sums into `columns`. Returns how many values the fused route's windows missed.
  u64 drain(std::vector<Moments>& columns);

 private:
  const Stream& stream_;
  std::size_t size_ = 0;
  DeviceArray<ColumnWords> words_;
  Gatherer<u64> gatherer_;
};

/// Its capacity is that of DeviceColumns.
class DevicePairs {
 public:
  DevicePairs(const std::vector<Folds::Pair>& pairs, const Stream& stream);

  /// Takes other pairs in place of those so far.
  void choose(const std::vector<Folds::Pair>& pairs);
  void clear() const { words_.clear(); }
  void add(const double* records, u32 rows) const {
    fold_pairs(records, rows, pairs_.data(), count_, words_.words(), stream_);
  }
  /// Moves the sums into `pairs`.
  void drain(std::vector<PairSums>& pairs);

 private:
  const Stream& stream_;
  DeviceArray<ColumnPair> pairs_;
  std::size_t count_ = 0;
  DeviceColumns words_;
};

class DeviceSketches {
 public:
  DeviceSketches(const std::vector<Folds::Sketched>& sketches, const Stream& stream);

  void clear() const { stream_.zero(cells_.data(), cells_.bytes()); }
  void add(const double* records, u32 rows) const {
    fold_sketches(records, rows, layouts_, pieces_.data(), cells_.data(), stream_);
  }
  /// Only the bins in use cross to the host.
  std::vector<Sketch> collect();

 private:
  const Stream& stream_;
  std::vector<u32> first_cells_ = {0};  // and then their number
  DeviceArray<SketchLayout> layouts_;
  DeviceArray<SketchPiece> pieces_;
  DeviceArray<SketchCell> cells_;
  Gatherer<SketchCell> gatherer_;
};

class DeviceTallies {
 public:
  /// How many copies spread the atomics of one job well: a power of two.
  static u32 copies_for(const Plan& plan);
  /// The table of windows has about `slots_a_cell` slots for each cell of `jobs` jobs, within limits.
  DeviceTallies(const Plan& plan, u32 copies, u32 jobs, u64 slots_a_cell, const Stream& stream);

  /// Makes the launch score here.
  void attach(Launch& launch) const;
  u32 copies() const { return copies_; }
  void clear() const;
  /// Adds all copies to the first, once after each clear().
  void join_copies() const;
  /// Gives the tallies of each job, which are the first copies, or nothing if the table of windows was too small.
  std::optional<std::vector<std::vector<TallySums>>> collect() const;

 private:
  const Stream& stream_;
  std::vector<std::uint64_t> starts_;
  u32 copies_, jobs_;
  DeviceArray<TallyCell> cells_;
  DeviceArray<WindowSlot> windows_;
};

}  // namespace mcsim::cuda
