#include "models/lower/reactions/propensity_tree.hpp"

#include <algorithm>
#include <set>

#include "models/lower/language/branch_marks.hpp"

namespace mcsim {

using ir::Value;

PropensityTree::PropensityTree(ir::Builder& builder, const Network& network, std::shared_ptr<const Clock> clock)
    : builder_(builder), network_(network), clock_(std::move(clock)) {
  for (; leaves_ < network.size(); leaves_ *= 2) ++levels_;
  nodes_ = builder.array(2 * leaves_);
  std::map<int, std::vector<int>> readers;
  std::vector<double> held, common_readers, moves_common_let;
  for (int j = 0; j < network.size(); ++j) {
    if (network.entries()[j].depends_on_time) continue;
    held.push_back(j);
    if (!network.entries()[j].common_lets.empty()) common_readers.push_back(j);
    for (const int state : network.entries()[j].reads) readers[state].push_back(j);
  }
  std::set<int> common_reads;
  for (const std::vector<int>& states : network.common_reads()) common_reads.insert(states.begin(), states.end());
  std::vector<std::vector<double>> rows;
  for (const Network::Entry& entry : network.entries()) {
    std::set<int> affected;
    for (const Network::Change& change : entry.changes)
      affected.insert(readers[change.species].begin(), readers[change.species].end());
    rows.emplace_back(affected.begin(), affected.end());
    moves_common_let.push_back(std::ranges::any_of(
        entry.changes, [&](const Network::Change& change) { return common_reads.contains(change.species); }));
  }
  // The top levels are recomputed in full. All paths do that alike, so a node there costs about a quarter as much as
  // one on a walk that differs between paths.
  std::size_t most_affected = common_readers.size();
  for (const std::vector<double>& row : rows) most_affected = std::max(most_affected, row.size());
  while (top_levels_ < levels_ && (std::size_t{2} << top_levels_) <= 8 * most_affected) ++top_levels_;
  rows.push_back(std::move(held));
  if (!common_readers.empty()) {
    rows.push_back(std::move(common_readers));
    moves_common_let_ = host_tensor(builder, Shape::vector(network.size()), std::move(moves_common_let));
  }
  affected_ = SparseRows(builder, rows);
}

void PropensityTree::set_leaf(Value reaction, const Context& context) const {
  builder_.store(nodes_, whole_add(reaction, leaves_), network_.propensity(reaction, context));
}

void PropensityTree::add_children(Value node) const {
  const Value left = whole_add(node, node);
  const Value first = builder_.load(nodes_, left);
  builder_.store(nodes_, node, first + builder_.load(nodes_, whole_add(left, 1)));
}

void PropensityTree::add_top_levels(int levels) const {
  const int last = (1 << levels) - 1;
  builder_.loop(last, [&](Value i, ir::Label) { add_children(whole_subtract(last, i)); });
}

void PropensityTree::recompute_all() const {
  builder_.loop(leaves_, [&](Value i, ir::Label) { builder_.store(nodes_, whole_add(i, leaves_), 0); });
  const Context context = network_.context_for(Network::Laws::All, clock_);
  affected_.for_each(network_.size(), [&](Value reaction, Value) { set_leaf(reaction, context); });
  add_top_levels(levels_);
}

void PropensityTree::recompute_after(Value reaction) const {
  const Context context = network_.context_for(Network::Laws::All, clock_);
  const auto recompute = [&](Value other, Value) {
    set_leaf(other, context);
    Value node = whole_add(other, leaves_);
    for (int level = top_levels_; level < levels_; ++level) add_children(node = compute(ir::Op::WholePart, {node / 2}));
  };
  affected_.for_each(reaction, recompute);
  if (moves_common_let_) {
    builder_.branch((*moves_common_let_)[reaction] > 0, [&] { affected_.for_each(network_.size() + 1, recompute); });
  }
  add_top_levels(top_levels_);
}

Value PropensityTree::total() const {
  return reaction_choice(builder_, [&] { return builder_.load(nodes_, 1); });
}

Value PropensityTree::leaf(Value reaction) const { return builder_.load(nodes_, whole_add(reaction, leaves_)); }

Value PropensityTree::find(Value point) const {
  Value node = 1;
  for (int level = 0; level < levels_; ++level) {
    const Value left = whole_add(node, node);
    const Value share = builder_.load(nodes_, left);
    const Value go_right = (point >= share) & (builder_.load(nodes_, whole_add(left, 1)) > 0);
    point = select(go_right, point - share, point);
    node = whole_add(left, go_right);
  }
  return safe_index(whole_subtract(node, leaves_), network_.size());
}

}  // namespace mcsim
