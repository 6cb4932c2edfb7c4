// Chooses the order in which a small network's reactions are tried, by their equations alone. Each species takes one
// select wherever its change differs between neighbours, so like reactions are best side by side.
#pragma once

#include <vector>

#include "models/lower/reactions/network.hpp"

namespace mcsim {

std::vector<int> cheap_order(const Network& network, const std::vector<int>& reactions);

}  // namespace mcsim
