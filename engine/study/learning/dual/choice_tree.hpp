// All that the choices could make of one outer path, whose draws are the same for every choice.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <vector>

namespace mcsim::learning {

class ChoiceTree {
 public:
  /// A path may be in this state after a date.
  struct Node {
    std::vector<double> state;
    double standing = 0;
    double value = 0;  ///< The inner paths estimate it.
  };
  /// It is one way to choose at a date.
  struct Choice {
    std::size_t from = 0;           ///< It is a node of the layer before.
    std::span<const double> state;  ///< It is empty if the path ends.
    double outcome = 0;             ///< If the path goes on, this is its standing.
    double outlook = 0;             ///< It is that of the path before it chose.
    bool is_rules = false;
    std::size_t way = 0;  ///< It numbers the orders that were given.
  };
  struct Edge {
    std::size_t from = 0;
    int to = -1;        ///< It is a node of its layer, or -1 if the path ends.
    double reward = 0;  ///< It is the outcome, or else what the choice brings beyond the node's standing.
    double outlook = 0;
    bool is_rules = false;
    std::size_t way = 0;
    /// Where a choice draws, this is the mean of the value that it leads to, and stands for that.
    std::optional<double> expected;
  };
  struct Layer {
    std::vector<Node> nodes;
    std::vector<Edge> edges;  ///< They lead into this layer.
    double margin = 0;        ///< The rule's closest margin at this date has this size.
  };

  /// It starts with one node, which has this state.
  explicit ChoiceTree(std::vector<double> start);

  /// Starts the layer of the next date.
  void add_layer();
  /// States that differ only in their running totals share a node, since their futures differ by a constant.
  void add(const Choice& choice, const std::vector<bool>& are_totals);

  /// Gives how much more the best sequence of choices gains than the rule's does. A choice gains the value that it
  /// leads to, less a baseline: the outlook before it, or else the value of the rule's own choice there.
  double gap(bool is_from_outlook) const;

  std::vector<Layer> layers;

 private:
  std::map<std::vector<std::uint64_t>, int> node_of_key_;  // It serves the last layer.
};

}  // namespace mcsim::learning
