// Forward differentiation of a block, along one direction.
#pragma once

#include <map>

#include "models/ir/builder.hpp"

namespace mcsim::ir {

/// The tangent of y = op(x...), given the operands' tangents. At a tie it is that of a move forwards.
Value tangent_of_operation(Op op, const std::vector<Value>& x, const std::vector<Value>& dx, Value y);

/// This one is linear in dx: at a tie it takes a fixed branch. Milstein's term needs that, as does a sweep backwards.
Value linear_tangent(Op op, const std::vector<Value>& x, const std::vector<Value>& dx, Value y);

/// Whatever is not paired or computed from something that is has a zero tangent. So have draws, comparisons and
/// roundings, and a zero tangent times anything is zero.
class Tangents {
 public:
  explicit Tangents(Builder& builder) : builder_(builder) {}

  void pair(Variable variable, Variable tangent) { variables_[static_cast<int>(variable)] = tangent; }
  void pair(ArrayId array, ArrayId tangent) { arrays_[static_cast<int>(array)] = tangent; }

  /// Emits the block, each statement followed by its tangent's. Storage that the block writes gets a partner if it has
  /// none. `visit` may emit more after each statement.
  using Visit = std::function<void(const Statement&)>;
  void emit(Block block, const Visit& visit = {});

  Value of(Operand operand) const;

 private:
  void pair_written_storage(const Block& block);
  void emit_statements(Block block, const Visit& visit);
  void emit_tangent(const Statement& statement);

  Builder& builder_;
  std::map<int, Value> temps_;
  std::map<int, Variable> variables_;
  std::map<int, ArrayId> arrays_;
};

}  // namespace mcsim::ir
