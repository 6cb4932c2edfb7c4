// What a decision or a conditional mean sees of a path.
#pragma once

#include "validation/reference/watching.hpp"

namespace mcsim::reference {

struct View {
  double discount = 1;
  Vector features;  ///< They are in the order that models/lower/learning/occasions.hpp gives.
};

/// Leaves the path as it was. `act` is what a decision does, and is null for a conditional mean.
View view_of(const Learner& learner, const Node* act, Interpreter& in, Watcher& watcher, const Instant& now);

}  // namespace mcsim::reference
