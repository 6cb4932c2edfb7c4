// Gathers the records of finished paths, and folds them into exact totals a chunk at a time.
#pragma once

#include <vector>

#include "engine/cpu/machine.hpp"
#include "engine/cpu/sketch_table.hpp"
#include "engine/worker.hpp"

namespace mcsim::cpu {

class Records {
 public:
  /// For rows of `lanes` values, a power of two. The folds outlive it.
  Records(const Kernels& kernels, int columns, int lanes, const Folds& folds);

  /// Makes room for the samples of these paths.
  void begin(PathRange range);
  /// These lanes of a row for each column.
  void add(const double* rows, Mask lanes);
  /// Likewise for the sampled columns, given each lane's path.
  void sample(const double* rows, Mask lanes, const std::uint64_t* paths);
  /// Sets the columns, pairs, sketches and sampled values to those of all that came since the last call.
  void take(Totals& totals);

 private:
  double* values_of(std::size_t column) { return values_.data() + column * (capacity_ + kWidestPack); }
  void fold();
  void fold_pair(Folds::Pair pair, int size, PairSums& sums);
  void fold_moments(std::size_t column, int size);

  const Kernels& kernels_;
  const Folds& folds_;
  std::size_t columns_;
  int lanes_;
  int capacity_;
  int size_ = 0;
  std::vector<double> values_;  // by column, each with room for compress to overrun
  std::vector<Moments> moments_;
  std::vector<PairSums> pairs_;
  std::vector<SketchTable> sketches_;
  std::vector<std::vector<double>> samples_;
  std::uint64_t first_path_ = 0;
};

}  // namespace mcsim::cpu
