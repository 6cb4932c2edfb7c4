// Reads a model's reactions: what each changes, and what its propensity depends on.
#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "models/lower/lowering.hpp"
#include "models/lower/outputs/outputs.hpp"
#include "models/lower/reactions/network.hpp"
#include "models/syntax/firings.hpp"

namespace mcsim {
namespace {

constexpr int kMaxMembers = 100'000;
/// Up to this many members, adding up their laws at each candidate costs a block of lanes less than ceilings do.
constexpr int kMostSummed = 300;

/// A small network is written out, with its counts in registers.
bool is_too_large_to_write_out(const std::vector<Family>& families, std::size_t reactions, Method method) {
  constexpr std::size_t kMostLeaping = 64, kMostExact = 200, kMostSelects = 3200;
  if (method > Method::Ssa) return reactions > kMostLeaping;
  if (reactions > kMostExact) return true;
  // An exact firing takes up to one select for each reaction and species.
  std::set<std::string> species;
  for (const Family& family : families) {
    for (const auto* side : {&family.reaction().reactants, &family.reaction().products}) {
      for (const Reaction::Term& term : *side) {
        if (counts_firings(term.species.name)) continue;
        std::vector<std::string> names(family.size(), term.species.name);
        for (const Expr& index : term.index) {
          for (int i = 0; const double value : family.values(index, "an index"))
            names[i++] += fmt::format(" {}", value);
        }
        species.insert(names.begin(), names.end());
      }
    }
  }
  return reactions * species.size() > kMostSelects;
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
    for_each_free_name(law_of(reaction), {}, [&](const Expr& node) {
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

void check_reaction(const Reaction& reaction, Lowering& lowering) {
  Names& names = lowering.names;
  const Expr& law = law_of(reaction);
  if (reaction.loops.empty()) names.require_known(law);
  if (names.find("step_index") == nullptr && names.reaches_any(law, {"step_index"})) {
    throw InputError(law.at, "a propensity cannot depend on step_index");
  }
  if (reaction.after && reaction.delay) {
    throw InputError(reaction.delay->at, "'delay' stands beside a law, and 'after' in place of one", "leave one out");
  }
  if ((reaction.after || reaction.delay) && has_regressions(lowering.model)) {
    throw InputError(reaction.at,
                     "a reaction with after or delay cannot stand beside decisions or conditional means, which would "
                     "not see what is pending",
                     "a chain of k stages, each left at the rate k/mean, gives a gamma delay that they can see");
  }
}

/// One side of an equation gives each member a list of species and their counts, in which no species stands twice.
std::vector<std::vector<Network::Change>> read_side(const std::vector<Reaction::Term>& terms, const Family& family,
                                                    Lowering& lowering) {
  std::vector<std::vector<Network::Change>> sides(family.size());
  for (const Reaction::Term& term : terms) {
    const std::vector<int> elements = family.elements(term), counts = family.counts(term);
    const int first = lowering.globals.first_cell(lowering.names.find(term.species.name)->index);
    for (int member = 0; member < family.size(); ++member) {
      std::vector<Network::Change>& side = sides[member];
      const auto same = std::ranges::find(side, first + elements[member], &Network::Change::species);
      if (same != side.end()) {
        same->by += counts[member];
      } else if (counts[member] > 0) {
        side.push_back({first + elements[member], counts[member]});
      }
    }
  }
  return sides;
}

std::vector<Network::Change> net_changes(const std::vector<Network::Change>& taken,
                                         const std::vector<Network::Change>& made) {
  std::map<int, int> net;
  for (const auto& [species, by] : taken) net[species] -= by;
  for (const auto& [species, by] : made) net[species] += by;
  std::vector<Network::Change> changes;
  for (const auto& [species, by] : net) {
    if (by != 0) changes.push_back({species, by});
  }
  return changes;
}

void check_reactants(const std::vector<Network::Change>& reactants, const Family& family, int member) {
  constexpr int kHighestOrder = 20;
  const Reaction& reaction = family.reaction();
  double order = 0;
  for (const Network::Change& reactant : reactants) order += reactant.by;
  if (reaction.mass_action && order > kHighestOrder) {
    throw InputError(reaction.at, fmt::format("mass_action takes at most {} reactants at once", kHighestOrder),
                     "give this reaction a propensity");
  }
  if (reaction.after && order != 1) {
    throw InputError(reaction.at,
                     fmt::format("'after' needs exactly one reactant, and '{}' has {}", family.name(member), order),
                     "for a reaction that begins at a rate and ends later, give it a law and a 'delay'");
  }
}

}  // namespace

Network::Network(Lowering& lowering) : lowering_(lowering) {
  const Model& model = lowering.model;
  std::size_t members = 0;
  for (const Reaction& reaction : model.reactions) {
    check_reaction(reaction, lowering);
    Family family(lowering, reaction);
    members += family.size();
    if (members > kMaxMembers) {
      throw InputError(reaction.at,
                       fmt::format("with this, there are {} reactions; the limit is {}", members, kMaxMembers));
    }
    if (family.size() > 0) families_.push_back(std::move(family));
  }
  if (members == 0) throw InputError(model.reactions.front().at, "there is no reaction, since every family is empty");
  if (!is_too_large_to_write_out(families_, members, model.run.method)) return;
  common_names_ = find_common_lets(lowering);
  for (const std::string& let : common_names_)
    common_lets_.push_back(
        {.kind = Expr::Kind::Name, .at = model.lets[lowering.names.find(let)->index].at, .name = let});
  pool_ = lowering.globals.pool_state();
}

void Network::read_reactions() {
  find_cells();
  std::vector<Entry> second_halves;
  laws_.reserve(families_.size());
  for (Family& family : std::exchange(families_, {}))
    add_entries(laws_.emplace_back(lowering_, std::move(family), size(), common_names_), second_halves);
  for (Entry& half : second_halves) {
    entries_[laws_[half.law].first() + half.member].second_half = size();
    entries_.push_back(std::move(half));
  }
  std::set<int> changed;
  for (const Entry& entry : entries_) {
    for (const Change& change : entry.changes) changed.insert(change.species);
  }
  species_.assign(changed.begin(), changed.end());
  list_failures();
}

void Network::find_cells() {
  Globals& globals = lowering_.globals;
  homes_.resize(globals.cells());
  for (int state = 0; state < static_cast<int>(lowering_.model.state.size()); ++state) {
    const int first = globals.first_cell(state);
    for (int i = 0; first >= 0 && i < globals.state(state).shape().size(); ++i) homes_[first + i] = {state, i};
  }
}

void Network::add_entries(const RateLaw& law, std::vector<Entry>& second_halves) {
  const Reaction& reaction = law.reaction();
  const std::vector<std::vector<Change>> reactants = read_side(reaction.reactants, law.family(), lowering_);
  const std::vector<std::vector<Change>> products = read_side(reaction.products, law.family(), lowering_);
  Entry shared{.law = static_cast<int>(laws_.size()) - 1,
               .common_reads = common_reads_of(law),
               .is_safe = law.is_constant(),
               .has_own_propensity = reaction.propensity.has_value(),
               .is_timed = reaction.after.has_value()};
  if (law.depends_on_time()) shared.pace = law.size() > kMostSummed && shared.common_reads.empty() ? Bounded : Summed;
  for (int member = 0; member < law.size(); ++member) {
    check_reactants(reactants[member], law.family(), member);
    Entry& entry = entries_.emplace_back(shared);
    entry.member = member;
    entry.reads = law.reads().cells[member];
    if (reaction.mass_action) entry.picks = reactants[member];
    for (const Change& pick : entry.picks) entry.reads.push_back(pick.species);
    if (reaction.after) entry.leaves = reactants[member].front().species;
    // A firing is counted when it begins.
    std::vector<Change> at_once, later;
    for (const Change& product : products[member]) {
      const bool waits = reaction.delay && !counts_firings(lowering_.model.state[state_of(product.species)].name);
      (waits ? later : at_once).push_back(product);
    }
    entry.changes = net_changes(reactants[member], at_once);
    if (!reaction.delay) continue;
    second_halves.push_back(
        {.law = entry.law, .member = member, .changes = net_changes({}, later), .is_safe = true, .is_timed = true});
  }
}

std::vector<int> Network::common_reads_of(const RateLaw& law) {
  Names& names = lowering_.names;
  NameSet read = law.reads().common_lets;
  for (const int state : law.reads().vectors) read.insert(lowering_.model.state[state].name);
  std::vector<int> numbers;
  for (const std::string& name : read) {
    const auto [number, is_new] = common_read_numbers_.try_emplace(name, common_reads_.size());
    numbers.push_back(number->second);
    if (!is_new) continue;
    std::vector<int>& cells = common_reads_.emplace_back();
    for (const std::string& reached : names.reached_by({.kind = Expr::Kind::Name, .name = name})) {
      if (!names.is(reached, Names::Kind::State)) continue;
      const int state = names.find(reached)->index, first = lowering_.globals.first_cell(state);
      for (int i = 0; first >= 0 && i < lowering_.globals.state(state).shape().size(); ++i) cells.push_back(first + i);
    }
  }
  return numbers;
}

void Network::list_failures() {
  std::vector<ir::Origin> bad_propensity, bad_count;
  for (const Entry& entry : entries_) {
    const RateLaw& law = laws_[entry.law];
    const std::string name = name_of(entry);
    bad_propensity.push_back({law.written().at, fmt::format("the propensity of '{}' is negative or not finite", name)});
    first_change_.push_back(static_cast<int>(bad_count.size()));
    for (const Change& change : entry.changes) {
      const auto [state, element] = homes_[change.species];
      const std::string species =
          element_name(lowering_.model.state[state].name, lowering_.globals.state(state).shape(), element);
      bad_count.push_back(
          {law.reaction().at,
           fmt::format("reaction '{}' took {} below zero; its propensity must be 0 when too few are left", name,
                       species)});
    }
  }
  bad_count.emplace_back();
  bad_propensity_ = std::make_shared<const std::vector<ir::Origin>>(std::move(bad_propensity));
  bad_count_ = std::make_shared<const std::vector<ir::Origin>>(std::move(bad_count));
}

}  // namespace mcsim
