#include "models/lower/reactions/propensity_sums.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include "models/lower/language/branch_marks.hpp"

namespace mcsim {

using ir::Value;

namespace {

/// Constant propensities come last, or setup would add them up unseen by the search for reactions that never fired.
std::vector<double> steady_reactions(const Network& network) {
  std::vector<double> reactions;
  for (int j = 0; j < network.size(); ++j) {
    if (!network.entries()[j].depends_on_time) reactions.push_back(j);
  }
  std::ranges::stable_partition(
      reactions, [&](double j) { return !network.entries()[static_cast<std::size_t>(j)].reads.empty(); });
  return reactions;
}

/// Paths search different groups, so a propensity costs about eight times as much there as a subtotal does.
int group_size_for(std::size_t reactions) {
  return std::max(4, static_cast<int>(std::sqrt(static_cast<double>(reactions) / 8)));
}

}  // namespace

// Past this cost a GPU is faster with the tree, and takes seconds to compile the sums.
bool PropensitySums::suit(const Network& network) {
  constexpr int kMostCost = 2000, kCostOfAnyLaw = 8;
  int cost = 0;
  for (const Network::Entry& entry : network.entries()) cost += entry.is_safe ? 1 : kCostOfAnyLaw;
  return cost <= kMostCost;
}

PropensitySums::PropensitySums(ir::Builder& builder, const Network& network, Context context)
    : builder_(builder),
      network_(network),
      context_(std::move(context)),
      reactions_(steady_reactions(network)),
      group_size_(group_size_for(reactions_.size())),
      groups_((static_cast<int>(reactions_.size()) + group_size_ - 1) / group_size_),
      subtotals_(builder.array(groups_ + 1)) {
  builder.store(subtotals_, 0, 0);
  for (std::size_t i = 0; i < reactions_.size(); ++i) {
    const auto factors = network_.propensity_factors(static_cast<int>(reactions_[i]), context_);
    total_ = reaction_choice(
        builder_, [&] { return fma(factors.first, factors.second, total_); }, ChoicePart::Share);
    const auto done = static_cast<int>(i + 1);
    if (done % group_size_ == 0 || i + 1 == reactions_.size())
      builder_.store(subtotals_, (done - 1) / group_size_ + 1, total_);
  }
}

Value PropensitySums::propensity(Value reaction) const {
  Value is_held = 1;
  for (int j = 0; j < network_.size(); ++j) {
    if (network_.entries()[j].depends_on_time) is_held = is_held & !equal(reaction, j);
  }
  return builder_.choose(
      is_held, [&] { return network_.unchecked_propensity(reaction, context_); }, [] { return Value(0); });
}

Value PropensitySums::find(Value point) const {
  if (reactions_.empty()) return 0;
  // The last group that starts at or below the point, and below the total, has a share of its own.
  Value group = 0, start = 0;
  for (int stride = static_cast<int>(std::bit_floor(static_cast<unsigned>(groups_))); stride > 0; stride /= 2) {
    const Value further = whole_add(group, stride);
    const Value tried = select(further < groups_, further, groups_);
    const Value subtotal = builder_.load(subtotals_, tried);
    const Value is_before = (subtotal <= point) & (subtotal < total_);
    group = select(is_before, tried, group);
    start = select(is_before, subtotal, start);
  }
  const ir::Variable left = builder_.variable(), chosen = builder_.variable(ir::Type::Whole);
  builder_.set(left, point - start);
  builder_.set(chosen, 0);
  const auto count = static_cast<int>(reactions_.size());
  const Tensor reaction_at = host_tensor(builder_, Shape::vector(count), reactions_);
  const Value first = whole_multiply(group, group_size_), rest = whole_subtract(count, first);
  builder_.loop(select(rest < group_size_, rest, group_size_), [&](Value turn, ir::Label) {
    // As a checked index, the place lets the optimiser make a table of all that follows from it.
    const Value place = safe_index(whole_add(first, turn), count);
    const Value reaction = safe_index(reaction_at[place], network_.size());
    const Value rate = network_.unchecked_propensity(reaction, context_), so_far = builder_.get(left);
    builder_.set(chosen, select((rate > 0) & (so_far >= 0), reaction, builder_.get(chosen)));
    builder_.set(left, so_far - rate);
  });
  return builder_.get(chosen);
}

}  // namespace mcsim
