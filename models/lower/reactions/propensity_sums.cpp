#include "models/lower/reactions/propensity_sums.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include "models/lower/language/branch_marks.hpp"

namespace mcsim {

using ir::Value;

namespace {

/// Paths search different groups, so a propensity costs about four times as much there as a subtotal does.
int group_size_for(std::size_t reactions) {
  return std::max(4, static_cast<int>(std::sqrt(static_cast<double>(reactions) / 4)));
}

}  // namespace

// Past these sizes a GPU is faster with the tree. It takes seconds to compile the sums, and has no room for the counts.
bool PropensitySums::suit(const Network& network) {
  constexpr int kMostCost = 1300, kCostOfAnyLaw = 7, kCostWithVector = 32;
  constexpr std::size_t kMostSpecies = 330;
  int cost = 0;
  for (const Network::Entry& entry : network.entries()) {
    const bool reads_vector = !network.laws()[entry.law].reads().vectors.empty();
    cost += entry.is_safe ? 1 : reads_vector ? kCostWithVector : kCostOfAnyLaw;
  }
  return cost <= kMostCost && network.true_species().size() <= kMostSpecies && !network.has(Network::Bounded);
}

PropensitySums::PropensitySums(ir::Builder& builder, const Network& network, Network::Scope scope, Value now)
    : builder_(builder),
      network_(network),
      scope_(std::move(scope)),
      reactions_(network.reactions_of(Network::Steady)),
      group_size_(group_size_for(reactions_.size())),
      groups_((static_cast<int>(reactions_.size()) + group_size_ - 1) / group_size_),
      subtotals_(builder.array(groups_ + 1)) {
  builder.store(subtotals_, 0, 0);
  // Each group has a chain of sums to itself, so that the chains can overlap. Its zero is the path's own, or setup
  // would add up the constant propensities, unseen by the search for reactions that never fired.
  const Value zero = now - now;  // NOLINT(misc-redundant-expression)
  const auto count = static_cast<int>(reactions_.size());
  for (int group = 0; group < groups_; ++group) {
    Value sum = zero;
    for (int i = group * group_size_; i < std::min((group + 1) * group_size_, count); ++i) {
      const auto factors = network_.propensity_factors(reactions_[i], scope_);
      sum = reaction_choice(
          builder_, [&] { return fma(factors.first, factors.second, sum); }, ChoicePart::Share);
    }
    total_ = total_ + sum;
    builder_.store(subtotals_, group + 1, total_);
  }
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
  // As a checked index, the group lets the optimiser make tables of all that follows from it.
  return find_in(safe_index(group, groups_), point - start);
}

Value PropensitySums::find_in(Value group, Value point) const {
  // The last reaction fills up its group. It does no harm to choose it twice.
  std::vector<double> members(reactions_.begin(), reactions_.end());
  members.resize(static_cast<std::size_t>(groups_) * group_size_, reactions_.back());
  const Shape shape = Shape::vector(static_cast<int>(members.size()));
  const Tensor reaction_at = host_tensor(builder_, shape, std::move(members));
  const auto reaction_of = [&](Value member) {
    return safe_index(reaction_at[whole_add(whole_multiply(group, group_size_), member)], network_.size());
  };
  const ir::Variable left = builder_.variable(), chosen = builder_.variable(ir::Type::Whole);
  builder_.set(left, point);
  builder_.set(chosen, 0);
  const auto try_member = [&](Value member) {
    const Value rate = network_.unchecked_propensity(reaction_of(member), scope_), so_far = builder_.get(left);
    builder_.set(chosen, select((rate > 0) & (so_far >= 0), member, builder_.get(chosen)));
    builder_.set(left, so_far - rate);
  };
  // Written out, the members' reads overlap. Other laws than the simplest would make too much code.
  if (network_.has_only_simple_laws()) {
    for (int member = 0; member < group_size_; ++member) try_member(member);
  } else {
    builder_.loop(group_size_, [&](Value member, ir::Label) { try_member(member); });
  }
  return reaction_of(builder_.get(chosen));
}

}  // namespace mcsim
