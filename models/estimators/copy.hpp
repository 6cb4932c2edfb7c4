// Emits a program again, into another builder. Each estimator's pass is a Copy that rewrites some statements.
#pragma once

#include <string_view>
#include <vector>

#include "models/ir/builder.hpp"

namespace mcsim::estimators {

/// Sites keep their names, so a copy sees the same draws as its source.
class Copy {
 public:
  using Kind = ir::Statement::Kind;
  using Values = std::vector<ir::Value>;

  /// `note` ends the message of each failure.
  Copy(ir::Builder& out, const ir::Program& source, std::string_view note = {});
  Copy(const Copy&) = delete;
  Copy& operator=(const Copy&) = delete;
  virtual ~Copy() = default;

  /// Each of the four blocks goes to its like, and the builder's program takes on the source's steps and columns.
  void emit_as_program();
  /// Setup goes to setup, and the whole path to where the builder stands. Gives the number of steps to report.
  ir::Value emit_as_statements();

 protected:
  /// Emits what must come before the path's first statement.
  virtual void start_path() {}
  /// Emits any statement but If, Loop and Break, and gives its result. `x` holds its operands, already translated.
  virtual ir::Value rewrite(const ir::Statement& s, const Values& x);

  /// An array that is shared or not as the source's is.
  ir::ArrayId array_like(const ir::Array& array);
  int site_of(const ir::Statement& draw) const { return first_site_ + draw.target; }

  ir::Builder& out;
  const ir::Program& source;

 private:
  void emit_setup();
  void emit(const ir::Block& block);
  ir::Value translated(ir::Operand x) const { return x.is_literal() ? ir::Value(x.number) : temps_[x.temp]; }
  ir::Variable variable(int id) const { return static_cast<ir::Variable>(first_variable_ + id); }

  int first_origin_, first_probe_, first_site_, first_variable_;
  Values temps_;
  std::vector<ir::Label> labels_;
  std::vector<ir::ArrayId> arrays_, to_seal_;
  std::optional<ir::Value> step_;  // the turn of the loop that stands for the step block
};

/// The program that a Pass, which is a Copy, makes of `source`.
template <class Pass, class... Arguments>
ir::Program rewritten(const ir::Program& source, const Arguments&... arguments) {
  ir::Builder out;
  Pass(out, source, arguments...).emit_as_program();
  return std::move(out.program());
}

}  // namespace mcsim::estimators
