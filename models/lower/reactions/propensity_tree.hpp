// The largest networks keep their propensities that do not depend on t in a tree of sums. A firing recomputes only the
// leaves that it affects, and then each sum above them afresh from its children, so the total cannot drift. The turns
// of each loop keep apart, so a GPU can share them among its lanes.
#pragma once

#include <optional>
#include <set>

#include "models/lower/reactions/ceilings.hpp"
#include "models/lower/reactions/network.hpp"

namespace mcsim {

class PropensityTree {
 public:
  /// Emits the tree's first filling. If the network has Bounded laws, their leaves hold the `ceilings`.
  PropensityTree(ir::Builder& builder, const Network& network, std::shared_ptr<const Clock> clock,
                 const Ceilings* ceilings);

  void recompute_all() const;
  void recompute_after(ir::Value reaction) const;

  ir::Value total() const;
  ir::Value leaf(ir::Value reaction) const;
  /// Finds the reaction in whose share of the total `point` lies. If the total is above 0, so is that reaction's
  /// propensity.
  ir::Value find(ir::Value point) const;

 private:
  /// The children of node n are the nodes from n * kChildren on in the level below. Zeros pad the last family.
  struct Level {
    ir::ArrayId array{};
    int first = 0, nodes = 0;
    /// A row lists the nodes that a reaction affects, and a further one those that a common read affects. A level
    /// without the lists is recomputed in full.
    std::optional<SparseRows> affected;
  };

  void add_levels(std::vector<std::set<int>> affected);
  void set_leaf(ir::Value reaction, const Network::Scope& scope) const;
  void set_sum(std::size_t level, ir::Value node) const;
  void set_all_sums(std::size_t level) const;
  /// Gives the running sums of the family of nodes that starts at `first`.
  std::vector<ir::Value> running_sums(std::size_t level, ir::Value first) const;
  void for_each_affected(const SparseRows& rows, ir::Value reaction, const std::function<void(ir::Value)>& body) const;

  ir::Builder& builder_;
  const Network& network_;
  std::shared_ptr<const Clock> clock_;
  const Ceilings* ceilings_;
  std::vector<Level> levels_;                // The leaves come first, and the last level is one family.
  SparseRows held_reactions_;                // It has one row.
  std::optional<Tensor> moves_common_read_;  // If there are such reads, it has a flag for each reaction.
};

}  // namespace mcsim
