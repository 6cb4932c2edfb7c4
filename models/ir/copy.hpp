// Emits a program again, into another builder. The simplifier and each estimator's pass are Copies that rewrite
// some statements.
#pragma once

#include <string_view>
#include <vector>

#include <optional>
#include <utility>
#include "models/ir/builder.hpp"

namespace mcsim::ir {

/// Sites keep their names, so a copy sees the same draws as its source. A variable, an array or a site is made when a
/// statement first names it, so those that none names are left out.
class Copy {
 public:
  using Kind = Statement::Kind;
  using Values = std::vector<Value>;

  /// `note` ends the message of each failure.
  Copy(Builder& out, const Program& source, std::string_view note = {});
  Copy(const Copy&) = delete;
  Copy& operator=(const Copy&) = delete;
  virtual ~Copy() = default;

  /// Each of the four blocks goes to its like, and the builder's program takes on the source's steps and columns.
  void emit_as_program();
  /// Setup goes to setup, and the whole path to where the builder stands. Gives the number of steps to report.
  Value emit_as_statements();

 protected:
  /// Emits what must come before the path's first statement.
  virtual void start_path() {}
  /// Emits one of the program's four blocks, a side of an If or the body of a Loop.
  virtual void emit_scope(const Block& block) { emit(block); }
  /// Emits a statement, and gives its result. `x` holds its operands, already translated.
  virtual Value rewrite(const Statement& s, const Values& x);

  /// Rewrites each of the statements, where the builder stands.
  void emit(const Block& block);
  /// Says what stands for a loop's counter and its label, before its body is emitted.
  void enter_loop(const Statement& loop, Value turn, Label label);
  /// An array that is shared or not as the source's is.
  ArrayId array_like(const Array& array);
  ArrayId array_of(const Statement& s);
  int site_of(const Statement& draw);
  Variable variable(int id);
  Value translated(Operand x) const { return x.is_literal() ? Value(x.number) : temps_[x.temp]; }
  /// Says what stands for a temporary from now on.
  void bind(int temp, Value value) { temps_[temp] = value; }

  Builder& out;
  const Program& source;

 private:
  void emit_setup();

  int first_origin_, first_probe_;
  // These go by the source's numbers.
  Values temps_;
  std::vector<Label> labels_;
  std::vector<std::optional<Variable>> variables_;
  std::vector<std::optional<ArrayId>> arrays_;
  std::vector<std::optional<int>> sites_;

  std::vector<ArrayId> to_seal_;
  std::optional<Value> step_;  // the turn of the loop that stands for the step block
};

/// The program that a Pass, which is a Copy, makes of `source`.
template <class Pass, class... Arguments>
Program rewritten(const Program& source, const Arguments&... arguments) {
  Builder out;
  Pass(out, source, arguments...).emit_as_program();
  return std::move(out.program());
}

}  // namespace mcsim::ir
