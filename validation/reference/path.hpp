// One path of a model, from its inputs to its outputs.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "validation/reference/interpreter.hpp"

namespace mcsim::reference {

/// For each output, the first column of each of its elements. A series takes one column for each time from there on.
struct ColumnMap {
  std::vector<std::vector<int>> first;
  int count = 0;
  std::vector<int> first_part;  ///< Each output's contributions start here.
  int weight = -1;              ///< If it is a column, that holds the path's weight, which is 1 under `rare`.
};

class PathRunner {
 public:
  PathRunner(const Script& script, const ColumnMap& map) : script_(script), map_(map), in_(script) {}

  /// Holds the generator and the limits, and after a path its tallies, which do not have its weight yet.
  Interpreter& interpreter() { return in_; }

  /// Gives the columns, a NaN standing for "not counted". Throws PathFailure and Interrupted.
  const Vector& run();
  double weight() const { return map_.weight < 0 ? 1 : columns_[map_.weight]; }
  std::uint64_t steps() const { return steps_; }
  /// Tells whether the guide has ended a piece where the reference on its own would not have, jumps aside.
  bool was_cut_elsewhere() const { return was_cut_elsewhere_; }
  /// If the solver could not follow the last path to its tolerance, this says why. Otherwise it is empty.
  const std::string& doubt() const { return doubt_; }

 private:
  class Walk;

  const Script& script_;
  const ColumnMap& map_;
  Interpreter in_;
  std::uint64_t steps_ = 0;
  bool was_cut_elsewhere_ = false;
  std::string doubt_;
  Vector columns_;
};

}  // namespace mcsim::reference
