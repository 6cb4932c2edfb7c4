// Several programs as one, each path of which runs them all in turn.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "models/ir/builder.hpp"
#include "models/ir/tensor.hpp"

namespace mcsim::estimators {

/// A path of the model, the runs that accompany it on the same draws, and the columns that are computed from them all.
/// Run 0 is the model's own: it alone scores tallies and is traced, and its columns come first.
class Composition {
 public:
  /// Emits the value of the i-th of some columns.
  using Formula = std::function<ir::Value(ir::Value i)>;

  explicit Composition(ir::Program own) : own_columns_(own.columns), columns_(own.columns) { add_run(std::move(own)); }

  /// `note` ends the message of each of its failures. Its input() is the value of run 0 in `input_column`.
  int add_run(ir::Program program, std::string note = {}, int input_column = 0);
  /// Emits a stand-in for a run's input, in the builder of that run's program.
  static ir::Value input(ir::Builder& builder);
  /// A run may be replaced by one that has further columns, which only formulas see.
  ir::Program& run(int index) { return runs_[index].program; }
  int runs() const { return static_cast<int>(runs_.size()); }
  /// Gives the first of the new columns.
  int add_columns(int count, const Position& at, Formula formula);
  /// The same in two steps, for columns that are not neighbours. `record` must record each of them once.
  int reserve_columns(int count);
  void fill_columns(const Position& at, std::function<void()> record);

  // For formulas.
  ir::Builder& builder() { return builder_; }
  ir::Value recorded(int run, ir::Value column) const { return runs_[run].records.at(0.0, column); }

  /// Once. With nothing added, this is the program that was given.
  ir::Program finish();

 private:
  struct Run {
    ir::Program program;
    std::string note;
    int input_column = 0;
    Place records;
  };
  struct Columns {
    Position at;
    std::function<void()> record;
  };
  void emit_columns();

  int own_columns_, columns_;
  std::vector<Run> runs_;
  std::vector<Columns> computed_;
  ir::Builder builder_;
};

/// Two programs with like columns, the second's after the first's. Both score tallies and are traced.
ir::Program side_by_side(const ir::Program& first, const ir::Program& second);

/// The same, but for the tallies: the first program scores them alone, and a second set gets the second program's
/// scores less the first's.
ir::Program compared(const ir::Program& first, const ir::Program& second);

}  // namespace mcsim::estimators
