#include "engine/study/learning/dual/choice_tree.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

namespace mcsim::learning {
namespace {

/// Drops the last bits, so that amounts which were added in another order count as equal.
std::uint64_t key_of_number(double x) {
  constexpr int kDroppedBits = 10;
  return std::isnan(x) ? 1 : (std::bit_cast<std::uint64_t>(x + 0.0) + (1U << (kDroppedBits - 1))) >> kDroppedBits;
}

}  // namespace

ChoiceTree::ChoiceTree(std::vector<double> start) : layers(1) { layers[0].nodes.push_back({std::move(start)}); }

void ChoiceTree::add_layer() {
  layers.emplace_back();
  node_of_key_.clear();
}

void ChoiceTree::add(const Choice& choice, const std::vector<bool>& are_totals) {
  Layer& layer = layers.back();
  Edge& edge =
      layer.edges.emplace_back(Edge{choice.from, -1, choice.outcome, choice.outlook, choice.is_rules, choice.way});
  if (choice.state.empty()) return;
  // With no standing to compare, the totals must be equal too.
  const bool has_standing = !std::isnan(choice.outcome);
  std::vector<std::uint64_t> key(1, has_standing ? 1 : 0);
  for (std::size_t i = 0; i < choice.state.size(); ++i)
    key.push_back(are_totals[i] && has_standing ? 0 : key_of_number(choice.state[i]));
  const auto [entry, is_new] = node_of_key_.try_emplace(std::move(key), static_cast<int>(layer.nodes.size()));
  if (is_new) layer.nodes.push_back({{choice.state.begin(), choice.state.end()}, choice.outcome});
  edge.to = entry->second;
  edge.reward = has_standing ? choice.outcome - layer.nodes[edge.to].standing : 0;
}

double ChoiceTree::gap(bool is_from_outlook) const {
  // These say what the best choices and the rule's gain from each node of a layer on.
  std::vector<double> best(layers.back().nodes.size()), by_rule = best;
  for (std::size_t date = layers.size() - 1; date > 0; --date) {
    const Layer& layer = layers[date];
    const auto value_of = [&](const Edge& edge) {
      return edge.expected.value_or(edge.reward + (edge.to < 0 ? 0 : layer.nodes[edge.to].value));
    };
    const std::size_t before = layers[date - 1].nodes.size();
    std::vector<double> baselines(before), best_before(before, -HUGE_VAL), by_rule_before(before);
    for (const Edge& edge : layer.edges) {
      if (edge.is_rules) baselines[edge.from] = is_from_outlook ? edge.outlook : value_of(edge);
    }
    for (const Edge& edge : layer.edges) {
      const double gain = value_of(edge) - baselines[edge.from];
      best_before[edge.from] = std::max(best_before[edge.from], gain + (edge.to < 0 ? 0 : best[edge.to]));
      if (edge.is_rules) by_rule_before[edge.from] = gain + (edge.to < 0 ? 0 : by_rule[edge.to]);
    }
    best = std::move(best_before);
    by_rule = std::move(by_rule_before);
  }
  return best[0] - by_rule[0];
}

}  // namespace mcsim::learning
