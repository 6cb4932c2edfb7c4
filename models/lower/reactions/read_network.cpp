// Reads a model's reactions: what each changes, and what its propensity depends on.
#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "models/lower/language/expression.hpp"
#include "models/lower/lowering.hpp"
#include "models/lower/reactions/network.hpp"
#include "models/lower/time/watching.hpp"

namespace mcsim {
namespace {

constexpr std::size_t kMaxReactions = 10'000;

/// A small network is written out, with its counts in registers.
bool is_too_large_to_write_out(const Model& model) {
  constexpr std::size_t kMostLeaping = 64, kMostExact = 200, kMostSelects = 3200;
  const std::size_t reactions = model.reactions.size();
  if (model.run.method > Method::Ssa) return reactions > kMostLeaping;
  // An exact firing takes up to one select for each reaction and species.
  NameSet species;
  for (const Reaction& reaction : model.reactions) {
    for (const auto* side : {&reaction.reactants, &reaction.products}) {
      for (const Reaction::Term& term : *side) species.insert(term.species.name);
    }
  }
  return reactions > kMostExact || reactions * species.size() > kMostSelects;
}

/// For the reactants 2 A + B the law is k * A(A - 1)/2 * B. The factorials are folded into the constant.
Expr mass_action_law(const Reaction& reaction) {
  const Position& at = reaction.mass_action->at;
  const auto number = [&](double value) { return Expr{.at = at, .number = value}; };
  const auto binary = [&](Expr a, Operator op, Expr b) {
    return Expr{.kind = Expr::Kind::Binary, .at = at, .ops = {op}, .args = {std::move(a), std::move(b)}};
  };
  constexpr int kHighestOrder = 20;
  double orderings = 1;
  std::vector<Expr> factors;
  for (const Reaction::Term& term : reaction.reactants) {
    const Expr count{.kind = Expr::Kind::Name, .at = term.species.at, .name = term.species.name};
    for (int i = 0; i < term.count; ++i) {
      orderings *= i + 1;
      factors.push_back(i == 0 ? count : binary(count, Operator::Subtract, number(i)));
      if (factors.size() <= kHighestOrder) continue;
      throw InputError(reaction.at, fmt::format("mass_action takes at most {} reactants at once", kHighestOrder),
                       "give this reaction a propensity");
    }
  }
  Expr law =
      orderings == 1 ? *reaction.mass_action : binary(*reaction.mass_action, Operator::Divide, number(orderings));
  for (Expr& factor : factors) law = binary(std::move(law), Operator::Multiply, std::move(factor));
  return law;
}

/// Any other let is written out in each law, so that a firing costs only as much as the laws that it affects. These are
/// the lets for which that would cost more than computing every let at every firing.
NameSet find_common_lets(Lowering& lowering) {
  Names& names = lowering.names;
  std::map<std::string, double> readers;
  std::vector<const std::string*> order;
  double cost_of_all = 250;  // Below this, there is little to gain.
  const auto enter = [&](const std::string& name) {
    return names.is(name, Names::Kind::Let) && !lowering.lets.traits(name).is_fixed() &&
           readers.try_emplace(name).second;
  };
  const auto add = [&](const std::string& name) {
    order.push_back(&readers.find(name)->first);
    cost_of_all += Lets::own_cost(lowering.model.lets[names.find(name)->index].value);
  };
  for (const Reaction& reaction : lowering.model.reactions) {
    for_each_free_name(reaction.propensity ? *reaction.propensity : *reaction.mass_action, {}, [&](const Expr& node) {
      names.visit_in_order(node.name, Names::Through::Lets, enter, add);
      if (readers.contains(node.name)) ++readers[node.name];
    });
  }
  NameSet common;
  for (std::size_t i = order.size(); i-- > 0;) {
    const std::string& name = *order[i];
    if (readers[name] * lowering.lets.traits(name).cost > 4 * cost_of_all) {
      common.insert(name);
      continue;
    }
    for (const std::string& used : names.used_by(name)) {
      if (readers.contains(used)) readers[used] += readers[name];
    }
  }
  return common;
}

Network::Entry read_entry(Lowering& lowering, const Reaction& reaction, const NameSet& common_lets) {
  Names& names = lowering.names;
  Network::Entry entry{reaction.propensity ? *reaction.propensity : mass_action_law(reaction)};
  names.require_known(entry.propensity);
  std::map<int, int> net;
  for (const Reaction::Term& term : reaction.reactants) net[names.find(term.species.name)->index] -= term.count;
  for (const Reaction::Term& term : reaction.products) net[names.find(term.species.name)->index] += term.count;
  for (const auto& [species, by] : net) {
    if (by != 0) entry.changes.push_back({species, by});
  }
  for (const std::string& name : names.reached_by(entry.propensity, common_lets)) {
    if (names.is(name, Names::Kind::State)) entry.reads.push_back(names.find(name)->index);
    if (common_lets.contains(name))
      entry.common_lets.push_back(static_cast<int>(std::distance(common_lets.begin(), common_lets.find(name))));
  }
  entry.depends_on_time = reads_time(names, entry.propensity);
  if (names.find("step_index") == nullptr && names.reaches_any(entry.propensity, {"step_index"})) {
    throw InputError(entry.propensity.at, "a propensity cannot depend on step_index");
  }
  entry.is_safe = reaction.mass_action && is_constant(*reaction.mass_action, lowering.constants());
  return entry;
}

}  // namespace

Network::Network(Lowering& lowering) : lowering_(lowering) {
  const Model& model = lowering.model;
  if (model.reactions.size() > kMaxReactions) {
    throw InputError(model.reactions.back().at,
                     fmt::format("there are {} reactions; the limit is {}", model.reactions.size(), kMaxReactions));
  }
  const bool is_pooled = is_too_large_to_write_out(model);
  if (is_pooled) common_names_ = find_common_lets(lowering);
  for (const std::string& let : common_names_) {
    const Position& at = model.lets[lowering.names.find(let)->index].at;
    common_lets_.push_back({.kind = Expr::Kind::Name, .at = at, .name = let});
    common_reads_.emplace_back();
    for (const std::string& name : lowering.names.reached_by(common_lets_.back())) {
      if (lowering.names.is(name, Names::Kind::State)) common_reads_.back().push_back(lowering.names.find(name)->index);
    }
  }
  std::vector<ir::Origin> bad_propensity;
  std::vector<ir::Origin> bad_count;
  std::set<int> changed;
  for (const Reaction& reaction : model.reactions) {
    const Entry& entry = entries_.emplace_back(read_entry(lowering, reaction, common_names_));
    bad_propensity.push_back({(reaction.propensity ? reaction.propensity : reaction.mass_action)->at,
                              fmt::format("the propensity of '{}' is negative or not finite", reaction.name)});
    first_change_.push_back(static_cast<int>(bad_count.size()));
    for (const Change& change : entry.changes) {
      changed.insert(change.species);
      bad_count.push_back(
          {reaction.at, fmt::format("reaction '{}' took {} below zero; its propensity must be 0 when too few are left",
                                    reaction.name, model.state[change.species].name)});
    }
  }
  bad_count.emplace_back();
  species_.assign(changed.begin(), changed.end());
  bad_propensity_ = std::make_shared<const std::vector<ir::Origin>>(std::move(bad_propensity));
  bad_count_ = std::make_shared<const std::vector<ir::Origin>>(std::move(bad_count));
  if (is_pooled) pool_ = lowering.globals.pool_state();
}

}  // namespace mcsim
