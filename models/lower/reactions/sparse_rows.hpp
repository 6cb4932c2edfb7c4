// The lists by which a path finds its way through a large network.
#pragma once

#include <functional>
#include <vector>

#include "models/ir/builder.hpp"

namespace mcsim {

/// An array must not be empty, so this adds a 0.
ir::ArrayId padded_data(ir::Builder& builder, std::vector<double> values);

/// Holds lists of numbers, of different lengths, that the paths read.
class SparseRows {
 public:
  SparseRows() = default;
  SparseRows(ir::Builder& builder, const std::vector<std::vector<double>>& rows);

  /// Emits body(entry, place) for each entry of the row. `place` counts the entries of all the rows.
  void for_each(ir::Value row, const std::function<void(ir::Value entry, ir::Value place)>& body) const;

 private:
  ir::Builder* builder_ = nullptr;
  ir::ArrayId starts_{}, entries_{};
  int size_ = 0, bound_ = 0;  // The entries are this many, and lie below the bound.
};

}  // namespace mcsim
