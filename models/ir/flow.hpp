// Finds what may reach each value of a program, by following marks until nothing changes.
#pragma once

#include <utility>
#include <vector>

#include "models/ir/program.hpp"

namespace mcsim::ir {

/// Mark{} stands for nothing, and a | b for both. A variable or an array has the marks of all that is ever put in it,
/// whatever the order of the statements, so the marks err on the high side.
template <class Mark>
class Flow {
 public:
  using Kind = Statement::Kind;

  explicit Flow(const Program& program)
      : temps_(program.temps.size()),
        variables_(program.variables.size()),
        arrays_(program.arrays.size()),
        loops_(program.labels) {}
  virtual ~Flow() = default;

  virtual Mark of(Operand x) const { return x.is_literal() ? Mark{} : temps_[x.temp]; }
  virtual Mark of_operands(const Statement& s) const {
    Mark all{};
    for (const Operand& x : s.operands) all = all | of(x);
    return all;
  }

 protected:
  /// `read` has the marks of the operands, and of the variable or the array that the statement reads.
  virtual Mark of_result(const Statement& s, Mark read) const = 0;
  /// Gives the mark that a condition or a count leaves on all that its block sets.
  virtual Mark as_control(Mark mark) const = 0;
  /// Follows a statement that has no result. `control` is the mark of whatever decides if it runs.
  virtual void follow_effect(const Statement& s, Mark read, Mark control) {
    if (s.kind == Kind::Set) raise(variables_[s.target], read | control);
    if (s.kind == Kind::Store) raise(arrays_[s.target], read | control);
    if (s.kind == Kind::Break) raise(loops_[s.target], control);
  }

  void raise(Mark& known, Mark more) {
    changed_ = changed_ || (known | more) != known;
    known = known | more;
  }

  void settle(const Block& block) {
    while (std::exchange(changed_, false)) follow(block, {});
  }

  void settle(const Program& program, Mark control = {}) {
    while (std::exchange(changed_, false)) {
      follow(program.setup, control);
      follow(program.init, control);
      follow(program.step, program.stopped ? control | as_control(variables_[*program.stopped]) : control);
      follow(program.finish, control);
    }
  }

  std::vector<Mark> temps_, variables_, arrays_;

 private:
  void follow(const Block& block, Mark control) {
    for (const Statement& s : block) {
      Mark read = of_operands(s);
      if (s.kind == Kind::Get) read = read | variables_[s.target];
      if (s.kind == Kind::Load || s.kind == Kind::Search) read = read | arrays_[s.target];
      if (s.kind == Kind::Loop) read = read | loops_[s.target];
      s.result >= 0 ? raise(temps_[s.result], of_result(s, read)) : follow_effect(s, read, control);
      if (s.kind != Kind::If && s.kind != Kind::Loop) continue;
      follow(s.body, as_control(read | control));
      follow(s.otherwise, as_control(read | control));
    }
  }

  std::vector<Mark> loops_;  ///< A loop has the marks of whatever decides if it is left early.
  bool changed_ = true;
};

}  // namespace mcsim::ir
