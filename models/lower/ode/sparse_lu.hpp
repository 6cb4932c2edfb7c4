// Solves linear systems with a matrix whose pattern of zeros is known before the run.
#pragma once

#include <functional>
#include <vector>

#include "models/lower/ode/cells.hpp"

namespace mcsim {

/// It lists, for each row, the columns that may be nonzero.
using Pattern = std::vector<std::vector<int>>;

/// The pivots are on the diagonal, in an order that is chosen once to keep the factors sparse (Markowitz, 1957). That
/// suits the solver's matrices: a poor pivot spoils a step, the step is then shortened, and the diagonal grows.
class SparseLu {
 public:
  /// Its code is written out if factoring takes fewer products than this. Throws InputError if the factors are too
  /// large.
  SparseLu(ir::Builder& builder, const Pattern& pattern, double most_written_out);

  /// These hold the matrix, and after factor() its factors. The diagonal comes first.
  const Cells& cells() const { return cells_; }
  int cell_of(int row, int column) const;

  void factor() const;
  /// Replaces the right side by the solution.
  void solve(const Cells& x) const;

 private:
  using Visit = std::function<void(ir::Value column, ir::Value cell)>;
  void for_each_lower(ir::Value row, const Visit& visit) const;
  void for_each_upper(ir::Value row, const Visit& visit) const;
  /// Loops cannot index variables, so these go through the work vector.
  const Cells& indexable(const Cells& x) const;

  ir::Builder& builder_;
  int size_;
  Pattern lower_, upper_;  // Each row's columns stand in the order of the pivots.
  IndexRows lower_rows_, upper_rows_, orders_;
  Cells cells_, work_;
};

}  // namespace mcsim
