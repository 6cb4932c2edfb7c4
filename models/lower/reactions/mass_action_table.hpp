// The factors by which a large network turns a rate into a propensity of mass action. Reactions share one piece of code
// with no branch, since those that a firing affects are of mixed orders.
#pragma once

#include <optional>
#include <vector>

#include "models/ir/tensor.hpp"

namespace mcsim {

/// For the reactants 2 A + B the propensity is k/2 * A * (A - 1) * B. It is rounded in that order.
struct MassAction {
  struct Factor {
    int species, less;
  };

  /// Adds a reactant, of which a firing takes this many.
  void add(int species, int count);

  double orderings = 1;
  std::vector<Factor> factors;
};

class MassActionTable {
 public:
  /// Any other law has no factors. `pool` holds the counts.
  MassActionTable(ir::Builder& builder, const std::vector<MassAction>& reactions, ir::ArrayId pool);

  bool is_of_low_order() const { return !is_of_high_order_; }
  ir::Value over_orderings(ir::Value reaction, ir::Value rate) const;
  ir::Value times_counts(ir::Value reaction, ir::Value product) const;

 private:
  /// For each reaction, this gives a species, or -1 if there is no such factor, and what to take off its count.
  struct Column {
    Tensor species;
    std::optional<Tensor> less;
    bool may_be_absent = false;
  };

  ir::Value times_columns(ir::Value reaction, ir::Value product, std::size_t first, std::size_t end) const;

  ir::Builder& builder_;
  ir::ArrayId pool_;
  std::vector<Column> columns_;
  std::optional<Tensor> orderings_, is_of_high_order_;  // Each is left out if no reaction needs it.
};

}  // namespace mcsim
