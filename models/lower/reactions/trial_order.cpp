#include "models/lower/reactions/trial_order.hpp"

#include <algorithm>
#include <functional>
#include <numeric>
#include <set>

namespace mcsim {
namespace {

/// Counts the selects that each two reactions cost if they stand side by side. The last row stands for no reaction.
std::vector<std::vector<int>> neighbour_costs(const Network& network, const std::vector<int>& reactions) {
  // Species whose changes are equal or opposite share their selects.
  std::set<std::vector<int>> distinct;
  for (const int species : network.true_species()) {
    std::vector<int> changes = network.changes_of(species, reactions);
    changes.push_back(0);
    std::vector<int> opposite(changes.size());
    std::ranges::transform(changes, opposite.begin(), std::negate());
    distinct.insert(std::max(changes, opposite));
  }
  const std::size_t count = reactions.size() + 1;
  std::vector<std::vector<int>> costs(count, std::vector<int>(count));
  for (const std::vector<int>& changes : distinct) {
    for (std::size_t i = 0; i < count; ++i) {
      for (std::size_t j = 0; j < count; ++j) costs[i][j] += changes[i] != changes[j] ? 1 : 0;
    }
  }
  return costs;
}

}  // namespace

std::vector<int> cheap_order(const Network& network, const std::vector<int>& reactions) {
  const int count = static_cast<int>(reactions.size());
  std::vector<int> order(count);
  std::iota(order.begin(), order.end(), 0);
  const std::vector<std::vector<int>> costs = neighbour_costs(network, reactions);
  order.push_back(count);
  // This is the cost between two places in the order. Nothing comes before the first.
  const auto cost = [&](int i, int j) { return i < 0 ? 0 : costs[order[i]][order[j]]; };
  // Reverse a stretch of the order for as long as that lowers the cost, as 2-opt does for a travelling salesman.
  for (bool improved = true; improved;) {
    improved = false;
    for (int first = 0; first < count; ++first) {
      for (int last = first + 1; last < count; ++last) {
        if (cost(first - 1, last) + cost(first, last + 1) >= cost(first - 1, first) + cost(last, last + 1)) continue;
        std::reverse(order.begin() + first, order.begin() + last + 1);
        improved = true;
      }
    }
  }
  order.pop_back();
  for (int& place : order) place = reactions[place];
  return order;
}

}  // namespace mcsim
