// The largest networks keep their propensities that do not depend on t in a binary tree of sums. A firing recomputes
// only the leaves that it affects, and each sum above them afresh from its two children, so the total cannot drift.
#pragma once

#include <optional>

#include "models/lower/reactions/network.hpp"

namespace mcsim {

class PropensityTree {
 public:
  PropensityTree(ir::Builder& builder, const Network& network, std::shared_ptr<const Clock> clock);

  void recompute_all() const;
  void recompute_after(ir::Value reaction) const;

  ir::Value total() const;
  ir::Value leaf(ir::Value reaction) const;
  /// Finds the reaction in whose share of the total `point` lies. If the total is above 0, so is that reaction's
  /// propensity.
  ir::Value find(ir::Value point) const;

 private:
  void set_leaf(ir::Value reaction, const Context& context) const;
  void add_children(ir::Value node) const;
  void add_top_levels(int levels) const;

  ir::Builder& builder_;
  const Network& network_;
  std::shared_ptr<const Clock> clock_;
  int levels_ = 0, leaves_ = 1;
  /// Every firing recomputes this many levels, since most of their sums lie above an affected leaf.
  int top_levels_ = 0;
  ir::ArrayId nodes_{};  ///< The root is node 1, and the children of n are 2n and 2n + 1.
  /// A row lists the leaves that a reaction affects. Then one lists all leaves, and one those that read a common let.
  SparseRows affected_;
  std::optional<Tensor> moves_common_let_;  ///< If there are such lets, it has a flag for each reaction.
};

}  // namespace mcsim
