// Gathers the records of finished paths, and folds them into each column's exact moments a chunk at a time.
#pragma once

#include <vector>

#include "engine/cpu/machine.hpp"
#include "engine/stats/totals.hpp"

namespace mcsim::cpu {

class Records {
 public:
  /// For rows of `lanes` values, a power of two.
  Records(const Kernels& kernels, int columns, int lanes);

  /// These lanes of a row for each column.
  void add(const double* rows, Mask lanes);
  /// Of all that was added since the last call.
  std::vector<Moments> take();

 private:
  void fold();

  const Kernels& kernels_;
  std::size_t columns_;
  int lanes_;
  int capacity_;
  int size_ = 0;
  std::vector<double> values_;  // [column * capacity + path]
  std::vector<Moments> moments_;
};

}  // namespace mcsim::cpu
