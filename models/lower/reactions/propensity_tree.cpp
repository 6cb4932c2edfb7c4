#include "models/lower/reactions/propensity_tree.hpp"

#include <algorithm>
#include <limits>
#include <map>
#include <utility>

#include "models/lower/language/branch_marks.hpp"

namespace mcsim {

using ir::Value;

namespace {

/// It is odd, so that lanes which add up neighbouring families read different banks of a GPU's shared memory.
constexpr int kChildren = 7;

int families_of(int nodes) { return (nodes + kChildren - 1) / kChildren; }

constexpr auto kHeldLaws = static_cast<Network::Laws>(Network::Steady | Network::Bounded);

struct Affected {
  std::vector<std::set<int>> leaves;  ///< These are the rows of Level::affected.
  std::vector<double> moves_common_read;
};

/// A count that many reactions change and many read is taken as a common read too, or the lists would be vast.
Affected find_affected(const Network& network) {
  constexpr std::size_t kMostPairs = 1 << 16;
  const std::vector<Network::Entry>& entries = network.entries();
  Affected affected{std::vector<std::set<int>>(entries.size() + 1), std::vector<double>(entries.size())};
  std::map<int, std::vector<int>> readers, changers;
  std::set<int> common_reads, common_species;
  for (const int j : network.reactions_of(kHeldLaws)) {
    if (!entries[j].common_reads.empty()) affected.leaves.back().insert(j);
    common_reads.insert(entries[j].common_reads.begin(), entries[j].common_reads.end());
    for (const int species : entries[j].reads) readers[species].push_back(j);
  }
  for (const int read : common_reads)
    common_species.insert(network.common_reads()[read].begin(), network.common_reads()[read].end());
  for (int j = 0; j < network.size(); ++j) {
    for (const Network::Change& change : entries[j].changes) changers[change.species].push_back(j);
  }
  for (const auto& [species, reactions] : changers) {
    const std::vector<int>& laws = readers[species];
    const bool is_hub = reactions.size() * laws.size() > kMostPairs;
    if (is_hub) affected.leaves.back().insert(laws.begin(), laws.end());
    for (const int j : reactions) {
      if (!is_hub) affected.leaves[j].insert(laws.begin(), laws.end());
      if (is_hub || common_species.contains(species)) affected.moves_common_read[j] = 1;
    }
  }
  return affected;
}

SparseRows sparse_rows(ir::Builder& builder, const std::vector<std::set<int>>& sets) {
  std::vector<std::vector<double>> rows;
  rows.reserve(sets.size());
  for (const std::set<int>& set : sets) rows.emplace_back(set.begin(), set.end());
  return {builder, rows};
}

}  // namespace

PropensityTree::PropensityTree(ir::Builder& builder, const Network& network, std::shared_ptr<const Clock> clock,
                               const Ceilings* ceilings)
    : builder_(builder), network_(network), clock_(std::move(clock)), ceilings_(ceilings) {
  Affected affected = find_affected(network);
  if (!affected.leaves.back().empty())
    moves_common_read_ = host_tensor(builder, Shape::vector(network.size()), std::move(affected.moves_common_read));
  add_levels(std::move(affected.leaves));
  const std::vector<int> held = network.reactions_of(kHeldLaws);
  held_reactions_ = SparseRows(builder, {{held.begin(), held.end()}});
  for (const ir::ArrayId array : {levels_.front().array, levels_.back().array}) {
    builder.loop(builder.program().arrays[static_cast<int>(array)].size,
                 [&](Value i, ir::Label) { builder.store_apart(array, i, 0); });
  }
  recompute_all();
}

void PropensityTree::add_levels(std::vector<std::set<int>> affected) {
  // All paths recompute a full level alike, so a node there costs a fraction of one from a list.
  constexpr std::size_t kCostOfListedNode = 4;
  int nodes = network_.size(), sums = 0;
  levels_.push_back({builder_.array(families_of(nodes) * kChildren), 0, nodes, sparse_rows(builder_, affected)});
  while (nodes > kChildren) {
    nodes = families_of(nodes);
    std::size_t most = 0;
    for (std::set<int>& row : affected) {
      for (const int child : std::exchange(row, {})) row.insert(row.end(), child / kChildren);
      most = std::max(most, row.size());
    }
    Level& level = levels_.emplace_back(Level{.first = sums, .nodes = nodes});
    if (kCostOfListedNode * most < static_cast<std::size_t>(nodes)) level.affected = sparse_rows(builder_, affected);
    sums += families_of(nodes) * kChildren;
  }
  const ir::ArrayId array = builder_.array(sums);
  for (Level& level : std::span(levels_).subspan(1)) level.array = array;
}

void PropensityTree::set_leaf(Value reaction, const Network::Scope& scope) const {
  const auto steady = [&] { return network_.propensity(reaction, scope); };
  const auto ceiling = [&] { return ceilings_->of(reaction); };
  builder_.store_apart(levels_.front().array, reaction,
                       ceilings_ != nullptr ? builder_.choose(ceilings_->covers(reaction), ceiling, steady) : steady());
}

std::vector<Value> PropensityTree::running_sums(std::size_t level, Value first) const {
  const Level& own = levels_[level];
  std::vector<Value> sums;
  for (int i = 0; i < std::min(kChildren, own.nodes); ++i) {
    const auto load = [&] { return builder_.load(own.array, whole_add(first, own.first + i)); };
    const Value node = level == 0 ? reaction_choice(builder_, load) : load();
    sums.push_back(sums.empty() ? node : sums.back() + node);
  }
  return sums;
}

void PropensityTree::set_sum(std::size_t level, Value node) const {
  const Value sum = running_sums(level - 1, whole_multiply(node, kChildren)).back();
  builder_.store_apart(levels_[level].array, whole_add(node, levels_[level].first), sum);
}

void PropensityTree::set_all_sums(std::size_t level) const {
  builder_.loop(levels_[level].nodes, [&](Value node, ir::Label) { set_sum(level, node); });
}

void PropensityTree::recompute_all() const {
  const Network::Scope scope = network_.scope_of(Network::Steady, clock_);
  held_reactions_.for_each(0, [&](Value reaction, Value) { set_leaf(reaction, scope); });
  for (std::size_t level = 1; level < levels_.size(); ++level) set_all_sums(level);
}

void PropensityTree::for_each_affected(const SparseRows& rows, Value reaction,
                                       const std::function<void(Value)>& body) const {
  const auto visit = [&](Value row) { rows.for_each(row, [&](Value node, Value) { body(node); }); };
  visit(reaction);
  if (moves_common_read_) builder_.branch((*moves_common_read_)[reaction] > 0, [&] { visit(network_.size()); });
}

void PropensityTree::recompute_after(Value reaction) const {
  const Network::Scope scope = network_.scope_of(Network::Steady, clock_);
  for (std::size_t level = 0; level < levels_.size(); ++level) {
    const auto recompute = [&](Value node) { level == 0 ? set_leaf(node, scope) : set_sum(level, node); };
    const std::optional<SparseRows>& affected = levels_[level].affected;
    affected ? for_each_affected(*affected, reaction, recompute) : set_all_sums(level);
  }
}

Value PropensityTree::total() const { return running_sums(levels_.size() - 1, 0).back(); }

Value PropensityTree::leaf(Value reaction) const { return builder_.load(levels_.front().array, reaction); }

Value PropensityTree::find(Value point) const {
  // A node's share is open below and closed above. The point stays above 0 and within the family's sum, whatever the
  // rounding, so it cannot lie in an empty share.
  point = max(point, std::numeric_limits<double>::min());
  Value node = 0;
  for (std::size_t level = levels_.size(); level-- > 0;) {
    const Value first = whole_multiply(node, kChildren);
    const std::vector<Value> sums = running_sums(level, first);
    point = select(point < sums.back(), point, sums.back());
    Value child = 0, start = 0;
    for (std::size_t i = 0; i + 1 < sums.size(); ++i) {
      const Value is_past = sums[i] < point;
      child = select(is_past, static_cast<double>(i + 1), child);
      start = select(is_past, sums[i], start);
    }
    point = point - start;
    node = safe_index(whole_add(first, child), levels_[level].nodes);
  }
  return node;
}

}  // namespace mcsim
