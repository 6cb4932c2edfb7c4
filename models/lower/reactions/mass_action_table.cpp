#include "models/lower/reactions/mass_action_table.hpp"

#include <algorithm>
#include <utility>

namespace mcsim {

using ir::Value;

namespace {

/// Every reaction pays for this many factors. Further ones stand in a branch.
constexpr std::size_t kMostCommonOrder = 3;

}  // namespace

void MassAction::add(int species, int count) {
  for (int i = 0; i < count; ++i) {
    orderings *= i + 1;
    factors.push_back({species, i});
  }
}

MassActionTable::MassActionTable(ir::Builder& builder, const std::vector<MassAction>& reactions, ir::ArrayId pool)
    : builder_(builder), pool_(pool) {
  const auto list = [&](const auto& number_of) {
    std::vector<double> numbers(reactions.size());
    std::ranges::transform(reactions, numbers.begin(), number_of);
    return numbers;
  };
  const auto table = [&](std::vector<double> numbers) {
    return host_tensor(builder, Shape::vector(static_cast<int>(reactions.size())), std::move(numbers));
  };
  std::size_t order = 0;
  for (const MassAction& reaction : reactions) order = std::max(order, reaction.factors.size());
  for (std::size_t i = 0; i < order; ++i) {
    const auto species = list([i](const MassAction& x) { return i < x.factors.size() ? x.factors[i].species : -1; });
    const auto less = list([i](const MassAction& x) { return i < x.factors.size() ? x.factors[i].less : 0; });
    columns_.push_back({table(species), {}, std::ranges::min(species) < 0});
    if (std::ranges::max(less) > 0) columns_.back().less = table(less);
  }
  if (const auto orderings = list(&MassAction::orderings); std::ranges::max(orderings) > 1)
    orderings_ = table(orderings);
  if (order > kMostCommonOrder)
    is_of_high_order_ = table(list([](const MassAction& x) { return x.factors.size() > kMostCommonOrder; }));
}

Value MassActionTable::over_orderings(Value reaction, Value rate) const {
  return orderings_ ? rate / (*orderings_)[reaction] : rate;
}

Value MassActionTable::times_columns(Value reaction, Value product, std::size_t first, std::size_t end) const {
  for (std::size_t i = first; i < std::min(end, columns_.size()); ++i) {
    const Column& column = columns_[i];
    const Value species = column.species[reaction];
    Value count = builder_.load(pool_, compute(ir::Op::WholePart, {species}));
    if (column.less) count = count - (*column.less)[reaction];
    product = product * (column.may_be_absent ? select(species < 0, 1, count) : count);
  }
  return product;
}

Value MassActionTable::times_counts(Value reaction, Value product) const {
  product = times_columns(reaction, product, 0, kMostCommonOrder);
  if (!is_of_high_order_) return product;
  return builder_.choose((*is_of_high_order_)[reaction] > 0,
                         [&] { return times_columns(reaction, product, kMostCommonOrder, columns_.size()); },
                         [&] { return product; });
}

}  // namespace mcsim
