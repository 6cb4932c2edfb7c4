// A network of middling size adds up all its propensities that do not depend on t at each firing, and keeps only the
// subtotal after each group of them. Every path does the same work in the same order, which suits a warp or a block of
// lanes far better than looking up the few propensities that have changed.
#pragma once

#include <vector>

#include "models/lower/reactions/network.hpp"

namespace mcsim {

class PropensitySums {
 public:
  /// Tells whether the network is small enough, since each propensity is written out.
  static bool suit(const Network& network);

  /// Emits the sums. They hold until a count changes.
  PropensitySums(ir::Builder& builder, const Network& network, Network::Scope scope, ir::Value now);

  ir::Value total() const { return total_; }
  /// Finds the reaction in whose share of the total `point` lies. If the total is above 0, so is that reaction's
  /// propensity.
  ir::Value find(ir::Value point) const;

 private:
  ir::Value find_in(ir::Value group, ir::Value point) const;

  ir::Builder& builder_;
  const Network& network_;
  Network::Scope scope_;
  std::vector<int> reactions_;  // These are the ones in the sums.
  int group_size_, groups_;
  ir::ArrayId subtotals_;  // Element g is the sum of the groups before g.
  ir::Value total_ = 0;
};

}  // namespace mcsim
