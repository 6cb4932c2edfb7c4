// What `rare` asks the paths to reach.
#pragma once

#include <vector>

#include "models/lower/lower.hpp"

namespace mcsim {

/// It is an event, where the output is not 0, or else the tail beyond the furthest level that the output asks for.
struct RareTarget {
  std::size_t output = 0;  ///< It is a place among the layouts.
  int column = 0;
  double tail_chance = 0;  ///< It is 0 for an event.
  double side = 1;         ///< It is -1 for a lower tail.

  bool is_tail() const { return tail_chance > 0; }
};

/// The model must have `rare`. Throws InputError.
RareTarget rare_target(const Model& model, const std::vector<OutputLayout>& outputs);

}  // namespace mcsim
