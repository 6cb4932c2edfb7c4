// All that one step of a path hands to the next, as a list of numbers. With it a path can be put aside and taken up
// again.
#pragma once

#include <vector>

#include "models/ir/program.hpp"
#include "models/ir/value.hpp"
#include "models/lower/learning/occasions.hpp"

namespace mcsim::estimators {

/// The list has the number of the next step, which is -1 before init, then the variables, and then the arrays'
/// elements.
struct CarriedState {
  explicit CarriedState(const ir::Program& program);

  std::vector<int> variables, arrays;
  int size = 1;
};

/// Gives a number of the list the type of its variable again.
ir::Value as_type(ir::Value x, ir::Type type);

/// Tells for each number of the list whether two paths that differ only there have the same future under the same
/// choices, but for a constant in column 0. That holds for a running total of the output, and for what the output does
/// not depend on at all. The features that read such a number are marked to be ignored.
std::vector<bool> find_totals(ir::Program program, const CarriedState& state, Occasions& occasions);

}  // namespace mcsim::estimators
