// The solver's vectors and lists. A small system has them in variables, with its loops written out. A large one has
// arrays and loops, so that its code does not grow with it.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "models/ir/builder.hpp"
#include "models/lower/reactions/sparse_rows.hpp"

namespace mcsim {

/// An index is a Whole, which must be a literal if the cells are written out.
class Cells {
 public:
  Cells() = default;
  Cells(ir::Builder& builder, int size, bool is_written_out);

  int size() const { return size_; }
  bool is_written_out() const { return !array_; }
  ir::ArrayId array() const { return array_.value(); }
  Cells like() const { return {*builder_, size_, is_written_out()}; }

  ir::Value operator[](ir::Value index) const;
  void set(ir::Value index, ir::Value value) const;
  void for_each(const std::function<void(ir::Value index)>& body) const;
  void fill(const std::function<ir::Value(ir::Value index)>& value) const;
  /// Emits the greatest of these values and 0. It is a NaN if any of them is.
  ir::Value greatest(const std::function<ir::Value(ir::Value index)>& value) const;

 private:
  ir::Builder* builder_ = nullptr;
  int size_ = 0;
  std::vector<ir::Variable> variables_;
  std::optional<ir::ArrayId> array_;
};

/// Holds lists of indices.
class IndexRows {
 public:
  IndexRows() = default;
  IndexRows(ir::Builder& builder, const std::vector<std::vector<int>>& rows, bool is_written_out);

  /// Emits body(entry, place) for each entry of the row. `place` counts the entries of all the rows.
  void for_each(ir::Value row, const std::function<void(ir::Value entry, ir::Value place)>& body) const;
  int first_place(int row) const { return starts_[row]; }
  int places() const { return starts_.back(); }

 private:
  std::vector<int> starts_{0}, entries_;
  std::optional<SparseRows> tables_;
};

/// Emits the entry of the list at a Whole index. It is a literal if the index is one.
ir::Value entry_at(ir::Builder& builder, const std::vector<double>& list, ir::Value index);

}  // namespace mcsim
