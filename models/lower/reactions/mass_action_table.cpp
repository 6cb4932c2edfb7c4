#include "models/lower/reactions/mass_action_table.hpp"

#include <algorithm>
#include <utility>

#include "models/lower/language/expression.hpp"
#include "models/lower/lowering.hpp"

namespace mcsim {

using ir::Value;

MassActionTable::MassActionTable(Lowering& lowering, const std::vector<const Expr*>& laws, Place pool)
    : pool_(std::move(pool)), reactions_(laws.size()) {
  std::vector<Factor> factors;
  std::vector<Tensor> constants;
  for (std::size_t j = 0; j < laws.size(); ++j)
    constants.emplace_back(laws[j] == nullptr ? Value(0) : take_apart(lowering, *laws[j], j, factors));
  constants_ = stack(lowering.builder, constants);
  const Shape shape = Shape::vector(static_cast<int>(laws.size()));
  for (Factor& factor : factors) {
    StoredFactor& stored = factors_.emplace_back();
    stored.may_be_absent = std::ranges::min(factor.species) < 0;
    stored.species = host_tensor(lowering.builder, shape, std::move(factor.species));
    if (std::ranges::max(factor.less) > 0) stored.less = host_tensor(lowering.builder, shape, std::move(factor.less));
  }
}

Value MassActionTable::take_apart(Lowering& lowering, const Expr& law, std::size_t reaction,
                                  std::vector<Factor>& factors) const {
  std::vector<const Expr*> counts;
  const Expr* rest = &law;
  for (; !is_constant(*rest, lowering.constants()); rest = &rest->args[0])
    counts.insert(counts.begin(), &rest->args[1]);
  while (factors.size() < counts.size())
    factors.push_back({std::vector<double>(reactions_, -1), std::vector<double>(reactions_)});
  for (std::size_t i = 0; i < counts.size(); ++i) {
    const bool is_name = counts[i]->kind == Expr::Kind::Name;
    factors[i].species[reaction] = lowering.names.find((is_name ? *counts[i] : counts[i]->args[0]).name)->index;
    factors[i].less[reaction] = is_name ? 0 : counts[i]->args[1].number;
  }
  return lower_number(*rest, lowering.constants(), "mass_action");
}

Value MassActionTable::evaluate(Value reaction) const {
  Value product = constants_[reaction];
  for (const StoredFactor& factor : factors_) {
    const Value species = factor.species[reaction];
    Value count = pool_.at(0, compute(ir::Op::WholePart, {species}));
    if (factor.less) count = count - (*factor.less)[reaction];
    product = product * (factor.may_be_absent ? select(species < 0, 1, count) : count);
  }
  return product;
}

}  // namespace mcsim
