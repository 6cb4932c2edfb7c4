// The members that a reaction's loops stand for. One with no loops has one member, and a family may have none.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "models/lower/language/context.hpp"
#include "models/syntax/model.hpp"

namespace mcsim {

class Family {
 public:
  /// Runs the loops in setup, with the innermost turning fastest. It needs only the parameters.
  Family(Lowering& lowering, const Reaction& reaction);

  const Reaction& reaction() const { return *reaction_; }
  int size() const { return size_; }
  /// Gives words such as "infect[a=3]".
  std::string name(int member) const;

  /// Binds the names of the loops for a member, which is a Whole. Those of a literal member are uniform.
  Context bound(ir::Value member, const Context& context) const;
  /// Tells whether the expression reads nothing but parameters and the names of the loops.
  bool is_constant(const Expr& expr) const;
  /// Evaluates such an expression for each member in setup, where derivatives can follow it. There must be a member.
  Tensor tabulate(const Expr& expr, std::string_view what) const;
  /// Gives those numbers now. If a path may skip the expression, a member for which it fails gets any number.
  std::vector<double> values(const Expr& expr, std::string_view what, bool may_be_skipped = false) const;
  /// Gives them as indices into a species, and throws InputError for one that is not below `size`.
  std::vector<int> indices(const Expr& index, int size, const std::string& species) const;

  /// Adds an innermost loop, unless that would make over `most` members. Gives the old number of each new member.
  std::optional<std::vector<int>> add_loop(const Definition& clause, double most);
  /// Keeps the members for which the condition holds, and gives their old numbers.
  std::vector<int> filter(const Expr& condition);
  bool binds(const std::string& name) const;

  // These give a number for each member.

  /// An element counts by rows within the term's state. This lowers that state, so it follows Globals::start_path().
  std::vector<int> elements(const Reaction::Term& term) const;
  /// The term's coefficient must be constant.
  std::vector<double> coefficients(const Reaction::Term& term) const;
  /// Throws InputError unless each coefficient is constant, and a whole number from 0 up.
  std::vector<int> counts(const Reaction::Term& term) const;

 private:
  /// The values and the array both hold what the loop's name stands for, member after member.
  struct Loop {
    std::string name;
    Shape shape;
    std::vector<double> values;
    ir::ArrayId array{};
    bool is_literal = false;  ///< No derivative can pass through it, so code may depend on its values.
  };

  /// Replaces the members by these, which may repeat.
  void keep(const std::vector<int>& members);
  Tensor for_each_member(const std::function<ir::Value(const Context&)>& value) const;

  Lowering* lowering_;
  const Reaction* reaction_;
  std::vector<Loop> loops_;
  int size_ = 1;
};

}  // namespace mcsim
