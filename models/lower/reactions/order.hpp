// Chooses the order in which a small network's reactions are tried. Each species takes one select wherever its change
// differs between neighbours, so like reactions are best side by side.
#pragma once

#include <vector>

#include "models/lower/reactions/network.hpp"

namespace mcsim {

/// Returns the change that each of these reactions makes to the species.
std::vector<int> changes_of(const Network& network, int species, const std::vector<int>& reactions);

/// Returns the numbers of all the reactions, in an order that depends on their equations alone.
std::vector<int> cheap_order(const Network& network);

}  // namespace mcsim
