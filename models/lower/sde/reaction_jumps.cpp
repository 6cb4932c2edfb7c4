#include "models/lower/sde/reaction_jumps.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <utility>

#include "models/lower/language/expression.hpp"
#include "models/lower/lowering.hpp"
#include "models/lower/reactions/sparse_rows.hpp"

namespace mcsim {

using ir::Value;

NameSet species_of(const Model& model) {
  NameSet species;
  for (const Reaction& reaction : model.reactions) {
    for (const auto* side : {&reaction.reactants, &reaction.products}) {
      for (const Reaction::Term& term : *side) species.insert(term.species.name);
    }
  }
  return species;
}

ReactionJumps::Column::Column(ir::Builder& builder, const std::vector<double>& values)
    : builder_(&builder), values_(values), most_(std::ranges::max(values)) {
  if (std::ranges::min(values) < most_) array_ = padded_data(builder, values);
}

Value ReactionJumps::Column::at(Value member) const {
  if (member.is_literal()) return values_[static_cast<std::size_t>(member.operand().number)];
  return array_ ? safe_index(builder_->load(*array_, member), most_ + 1) : most_;
}

Value ReactionJumps::Term::read(Value member) const {
  const Value i = row.at(member), j = column.at(member);
  return place.at(i, j);
}

void ReactionJumps::Term::add(Value member, Value change) const {
  const Value i = row.at(member), j = column.at(member);
  place.set(i, j, place.at(i, j) + change);
}

ReactionJumps::ReactionJumps(Lowering& lowering, Family family)
    : lowering_(&lowering),
      family_(std::move(family)),
      reactants_(read_side(reaction().reactants)),
      products_(read_side(reaction().products)) {
  constexpr double kMostReactants = 20;
  double order = 0;
  for (const Term& term : reactants_) order += term.count.most();
  if (reaction().mass_action && order > kMostReactants) {
    throw InputError(reaction().at, fmt::format("mass_action takes at most {} reactants at once", kMostReactants),
                     "give this reaction a propensity");
  }
}

std::vector<ReactionJumps::Term> ReactionJumps::read_side(const std::vector<Reaction::Term>& side) const {
  ir::Builder& builder = lowering_->builder;
  std::vector<Term> terms;
  std::vector<std::map<std::pair<int, int>, double>> named(family_.size());
  for (const Reaction::Term& term : side) {
    const std::string& name = term.species.name;
    if (std::ranges::count(lowering_->model.sde, name, &Named::name) > 0) {
      throw InputError(term.species.at, fmt::format("'{}' has an equation under sde, so it cannot be a species", name),
                       "a propensity may read it; to move it at random times, add a noise with a rate to its equation");
    }
    const int state = lowering_->names.find(name)->index;
    const Place& place = lowering_->globals.state(state);
    const std::vector<int> elements = family_.elements(term), counts = family_.counts(term);
    std::vector<double> rows, columns, taken;
    for (std::size_t member = 0; member < elements.size(); ++member) {
      const int row = elements[member] / place.shape().columns;
      rows.push_back(row);
      columns.push_back(elements[member] % place.shape().columns);
      double& total = named[member][{state, elements[member]}];
      taken.push_back(std::exchange(total, total + counts[member]));
    }
    terms.push_back({&term.species, place, Column(builder, rows), Column(builder, columns),
                     Column(builder, std::vector<double>(counts.begin(), counts.end())), Column(builder, taken)});
  }
  return terms;
}

// The binomial coefficient of x over n is the product of (x - k) / (k + 1) for k below n. Terms that name one element
// share those factors out.
Value ReactionJumps::ways_to_pick(Value member) const {
  Value ways = 1, orderings = 1;
  for (const Term& term : reactants_) {
    const Value x = term.read(member), count = term.count.at(member), taken = term.taken.at(member);
    for (int i = 0; i < term.count.most(); ++i) {
      const Value k = taken + i, is_needed = count > i;
      ways = ways * select(is_needed, x - k, 1);
      orderings = orderings * select(is_needed, k + 1, 1);
    }
  }
  return ways / orderings;
}

Tensor ReactionJumps::propensities(const Context& context) const {
  const auto of_member = [this, context](Value, Value member) {
    const Value written = lower_number(law(), family_.bound(member, context), "a propensity");
    return reaction().mass_action ? written * ways_to_pick(member) : written;
  };
  return Tensor::generate(lowering_->builder, shape(), false, of_member);
}

void ReactionJumps::fire(Value member) const {
  for (const Term& term : reactants_) term.add(member, -term.count.at(member));
  for (const Term& term : products_) term.add(member, term.count.at(member));
  for (const Term& term : reactants_) {
    lowering_->builder.fail_if(
        term.read(member) < 0,
        fmt::format("reaction '{}' took {} below zero; its propensity must be 0 when too few are left", reaction().name,
                    term.species->name));
  }
}

std::vector<ReactionJumps> read_reaction_jumps(Lowering& lowering) {
  std::vector<ReactionJumps> all;
  for (const Reaction& reaction : lowering.model.reactions) {
    const ir::Builder::At at(lowering.builder, reaction.at);
    if (reaction.after || reaction.delay) {
      throw InputError((reaction.after ? reaction.after : reaction.delay)->at,
                       fmt::format("a reaction beside an sde cannot have '{}'", reaction.after ? "after" : "delay"),
                       "an event can have a delay");
    }
    Family family(lowering, reaction);
    if (family.size() > 0) all.emplace_back(lowering, std::move(family));
  }
  return all;
}

}  // namespace mcsim
