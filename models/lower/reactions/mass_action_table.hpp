// The simplest propensities of a large network: a constant times a few counts. They share one piece of code with no
// branch, since the reactions that a firing affects are of mixed orders.
#pragma once

#include <vector>

#include "models/lower/language/context.hpp"

namespace mcsim {

class MassActionTable {
 public:
  /// `laws` has a product from mass_action_law() for each reaction that is in the table, and null for any other.
  /// `pool` holds the scalar state, by its index.
  MassActionTable(Lowering& lowering, const std::vector<const Expr*>& laws, Place pool);

  /// It rounds as the law does.
  ir::Value evaluate(ir::Value reaction) const;

 private:
  /// For each reaction, this gives a species' index, or -1 if there is no such factor, and what to take off its count.
  struct Factor {
    std::vector<double> species, less;
  };
  struct StoredFactor {
    Tensor species;
    std::optional<Tensor> less;
    bool may_be_absent = false;
  };

  /// Notes the counts in a law, and returns its constant.
  ir::Value take_apart(Lowering& lowering, const Expr& law, std::size_t reaction, std::vector<Factor>& factors) const;

  Place pool_;
  std::size_t reactions_;
  Tensor constants_;
  std::vector<StoredFactor> factors_;
};

}  // namespace mcsim
