#include "models/lower/reactions/network.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include <functional>
#include "models/lower/language/draw_names.hpp"
#include "models/lower/language/expression.hpp"
#include "models/lower/lowering.hpp"
#include "models/lower/time/watching.hpp"

namespace mcsim {

using ir::Value;

namespace {

/// Up to this many reactions, computing every propensity in registers costs less than looking up the few that changed.
constexpr std::size_t kMostUnrolledReactions = 64;
/// The limit is higher for ssa on mass action alone, where a reaction is only a few instructions to run and to compile.
constexpr std::size_t kMostUnrolledMassActions = 200;
constexpr std::size_t kMaxReactions = 10'000;

int literal_index(Value index) { return static_cast<int>(index.operand().number); }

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

SparseRows::SparseRows(ir::Builder& builder, const std::vector<std::vector<double>>& rows) : builder_(&builder) {
  std::vector<double> starts{0};
  std::vector<double> entries;
  for (const std::vector<double>& row : rows) {
    entries.insert(entries.end(), row.begin(), row.end());
    starts.push_back(static_cast<double>(entries.size()));
  }
  entries.push_back(0);  // An array must not be empty.
  size_ = static_cast<int>(entries.size());
  starts_ = builder.data(std::make_shared<const std::vector<double>>(std::move(starts)));
  entries_ = builder.data(std::make_shared<const std::vector<double>>(std::move(entries)));
}

void SparseRows::for_each(Value row, const std::function<void(Value, Value)>& body) const {
  const Value first = safe_index(builder_->load(starts_, row), size_);
  const Value last = safe_index(builder_->load(starts_, whole_add(row, 1)), size_);
  builder_->loop(whole_subtract(last, first), [&](Value turn, ir::Label) {
    const Value place = whole_add(first, turn);
    body(safe_index(builder_->load(entries_, place), ir::kMaxCount), place);
  });
}

Network::Network(Lowering& lowering) : lowering_(lowering) {
  const Model& model = lowering.model;
  if (model.reactions.size() > kMaxReactions) {
    throw InputError(model.reactions.back().at,
                     fmt::format("there are {} reactions; the limit is {}", model.reactions.size(), kMaxReactions));
  }
  if (model.reactions.size() > kMostUnrolledReactions) common_names_ = find_common_lets(lowering);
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
  const bool is_light = model.run.method <= Method::Ssa && std::ranges::all_of(entries_, &Entry::is_safe);
  if (entries_.size() > (is_light ? kMostUnrolledMassActions : kMostUnrolledReactions))
    pool_ = lowering.globals.pool_state();
}

void Network::emit_start() {
  ir::Builder& builder = lowering_.builder;
  for (int j = 0; j < size(); ++j) {
    if (!entries_[j].is_safe) continue;
    const Value rate = lower_number(*lowering_.model.reactions[j].mass_action, lowering_.constants(), "mass_action");
    builder.fail_if(!((rate >= 0) & is_finite(rate)), bad_propensity_, j, {{"mass_action", rate}});
  }
  if (!is_large()) return;
  std::vector<const Expr*> laws;
  std::vector<std::vector<double>> rows;
  std::vector<double> sizes;
  for (const Entry& entry : entries_) {
    laws.push_back(&entry.propensity);
    rows.emplace_back();
    for (const Change& change : entry.changes) {
      rows.back().push_back(change.species);
      sizes.push_back(change.by);
    }
  }
  sizes.push_back(0);
  table_.emplace(lowering_, laws, *pool_, common_names_);
  changed_species_ = SparseRows(builder, rows);
  species_list_ = SparseRows(builder, {{species_.begin(), species_.end()}});
  change_sizes_ = builder.data(std::make_shared<const std::vector<double>>(std::move(sizes)));
}

void Network::for_each_reaction(const std::function<void(Value)>& body) const {
  if (is_large()) return repeat(lowering_.builder, size(), body);
  for (int j = 0; j < size(); ++j) body(j);
}

void Network::for_each_species(const std::function<void(Value)>& body) const {
  if (is_large()) return species_list_.for_each(0, [&](Value species, Value) { body(species); });
  for (const int species : species_) body(species);
}

void Network::for_each_change(Value reaction, const std::function<void(Value, Value)>& body) const {
  if (reaction.is_literal()) {
    for (const Change& change : entries_[literal_index(reaction)].changes) body(change.species, change.by);
    return;
  }
  changed_species_.for_each(
      reaction, [&](Value species, Value place) { body(species, lowering_.builder.load(change_sizes_, place)); });
}

std::vector<int> Network::changes_of(int species, const std::vector<int>& reactions) const {
  std::vector<int> sizes;
  sizes.reserve(reactions.size());
  for (const int j : reactions) {
    const std::vector<Change>& changes = entries_[j].changes;
    const auto own = std::ranges::find(changes, species, &Change::species);
    sizes.push_back(own == changes.end() ? 0 : own->by);
  }
  return sizes;
}

Place Network::place(int size) const {
  ir::Builder& builder = lowering_.builder;
  return is_large() ? Place(builder, Shape::vector(size)) : Place::unrolled(builder, size);
}

Place Network::for_reactions() const { return place(size()); }

Place Network::for_species() const {
  return place(is_large() ? pool_->shape().size() : static_cast<int>(lowering_.model.state.size()));
}

Value Network::count(Value species) const {
  return is_large() ? pool_->at(0, species) : lowering_.globals.state(literal_index(species)).at(0, 0);
}

void Network::set_count(Value species, Value count) const {
  is_large() ? pool_->set(0, species, count) : lowering_.globals.state(literal_index(species)).set(0, 0, count);
}

Context Network::context_for(Laws laws, const std::shared_ptr<const Clock>& clock) const {
  LetReaders readers;
  for (const Entry& entry : entries_) {
    if (laws == Laws::Moving ? entry.depends_on_time : !is_large()) readers.certain.push_back(&entry.propensity);
  }
  for (const Expr& let : common_lets_) {
    if (laws == Laws::All) readers.repeated.push_back(&let);
  }
  return lowering_.lets.shared_by(readers, lowering_.on_path("reactions", clock).without_draws("a propensity"));
}

Value Network::unchecked_propensity(Value reaction, const Context& context) const {
  if (!reaction.is_literal()) return table_->evaluate(reaction, context);
  return lower_number(entries_[literal_index(reaction)].propensity, context, "a propensity");
}

Value Network::propensity(Value reaction, const Context& context, bool floored) const {
  Value value = unchecked_propensity(reaction, context);
  if (floored) value = pos(value);
  if (!reaction.is_literal() || !entries_[literal_index(reaction)].is_safe) {
    lowering_.builder.fail_if(!((value >= 0) & (value < HUGE_VAL)), bad_propensity_, reaction, {{"propensity", value}});
  }
  return value;
}

std::pair<Value, Value> Network::propensity_factors(int reaction, const Context& context) const {
  const Entry& entry = entries_[reaction];
  if (!entry.is_safe || lowering_.model.reactions[reaction].reactants.empty()) {
    return {propensity(reaction, context), 1};
  }
  const Value all_but_last = lower_number(entry.propensity.args[0], context, "a propensity");
  return {all_but_last, lower_number(entry.propensity.args[1], context, "a propensity")};
}

void Network::fire(Value reaction) const {
  ir::Builder& builder = lowering_.builder;
  changed_species_.for_each(reaction, [&](Value species, Value place) {
    const Value next = count(species) + builder.load(change_sizes_, place);
    builder.fail_if(next < 0, bad_count_, place);
    set_count(species, next);
  });
}

void Network::fire_first(const std::vector<int>& reactions, const std::vector<Value>& flags) const {
  std::map<std::vector<int>, Value> chosen;  // Species with the same changes share their selects.
  for (const int species : species_) {
    const std::vector<int> sizes = changes_of(species, reactions);
    // From the last reaction back, each select overrides the later ones; neighbours with one change share a select.
    Value change = 0;
    Value culprit = 0;
    int later = 0;
    bool may_run_out = false;
    for (std::size_t i = reactions.size(); i-- > 0;) {
      const int j = reactions[i];
      if (sizes[i] != std::exchange(later, sizes[i])) change = select(flags[i], sizes[i], change);
      if (sizes[i] >= 0 || lowering_.model.reactions[j].mass_action) continue;
      may_run_out = true;
      const std::vector<Change>& changes = entries_[j].changes;
      const auto place = std::ranges::find(changes, species, &Change::species) - changes.begin();
      culprit = select(flags[i], first_change_[j] + static_cast<int>(place), culprit);
    }
    // Two species with opposite changes, such as a gene's free and bound forms, share one chain of selects.
    std::vector<int> opposite(sizes.size());
    std::ranges::transform(sizes, opposite.begin(), std::negate());
    const auto mirror = chosen.find(opposite);
    if (mirror == chosen.end()) chosen.emplace(sizes, change);
    const Value next = mirror == chosen.end() ? count(species) + change : count(species) - mirror->second;
    if (may_run_out) lowering_.builder.fail_if(next < 0, bad_count_, culprit);
    set_count(species, next);
  }
}

void Network::fail_overdraft(const std::function<Value(Value)>& fires) const {
  ir::Builder& builder = lowering_.builder;
  for_each_reaction([&](Value j) {
    const auto check = [&](Value species, Value by, Value place) {
      builder.fail_if(fires(j) & (count(species) + by < 0), bad_count_, place);
    };
    if (is_large()) {
      return changed_species_.for_each(
          j, [&](Value species, Value place) { check(species, builder.load(change_sizes_, place), place); });
    }
    int place = first_change_[literal_index(j)];
    for (const Change& change : entries_[literal_index(j)].changes) {
      if (change.by < 0) check(change.species, change.by, place);
      ++place;
    }
  });
}

void Network::trace(const std::function<std::pair<Value, Value>(Value)>& firings_and_propensity) const {
  if (!lowering_.options.trace) return;
  ir::Builder& builder = lowering_.builder;
  const int probe = builder.probe({ir::Probe::Kind::Draw, draw_names::reaction_firings(), {}, {"propensity"}});
  for_each_reaction([&](Value reaction) {
    const auto [firings, rate] = firings_and_propensity(reaction);
    builder.trace(probe, std::vector{firings, rate});
  });
}

}  // namespace mcsim
