// Makes comparisons and roundings of the time act as exact arithmetic would, so that t % 0.1 is 0 at t = 0.3.
#pragma once

#include <map>

#include "models/ir/builder.hpp"

namespace mcsim {

/// A value that is computed from t by + - * / and % has a slack: how far it moves when t moves by the grid's own
/// slack. Two sides of a comparison that are within their slack are equal, and so is a value and the whole number
/// that it is rounded to.
class TimeArithmetic {
 public:
  explicit TimeArithmetic(ir::Builder& builder) : builder_(builder) {}

  /// Says that this value is the time as the model reads it, and returns it.
  ir::Value note_time(ir::Value t, ir::Value slack);
  /// Rewrites init, step and finish, once all else is lowered.
  void apply();

 private:
  void rewrite(ir::Block& block);
  ir::Value slack_of(ir::Operand operand) const;
  ir::Value snapped_operand(const ir::Statement& s) const;
  ir::Value slack_of_result(const ir::Statement& s) const;

  ir::Builder& builder_;
  std::map<int, ir::Value> of_temps_, of_variables_;
};

}  // namespace mcsim
