// Emits a network's propensities: written out for a reaction that is a literal, and else through tables.
#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <utility>

#include "models/lower/language/expression.hpp"
#include "models/lower/lowering.hpp"
#include "models/lower/reactions/network.hpp"

namespace mcsim {

using ir::Value;

namespace {

/// These stand in Network::law_of_ for the reactions whose code is no family's own.
constexpr double kConstantLaw = -1, kPlainLaw = -2;

MassAction mass_action_of(const Network::Entry& entry) {
  MassAction law;
  for (const auto& [species, count] : entry.picks) law.add(species, count);
  return law;
}

}  // namespace

void Network::check_constant_rates(const RateLaw& law) const {
  ir::Builder& builder = lowering_.builder;
  const auto check = [&](Value member, Value value) {
    builder.fail_if(!((value >= 0) & is_finite(value)), bad_propensity_, whole_add(member, law.first()),
                    {{"mass_action", value}});
  };
  if (!law.has_loops()) return check(0, lower_number(law.written(), lowering_.constants(), "mass_action"));
  builder.in_setup([&] {
    repeat(builder, law.size(), [&](Value member) { check(member, rate(law, member, lowering_.constants())); });
  });
}

void Network::start_laws() {
  ir::Builder& builder = lowering_.builder;
  for (const RateLaw& law : laws_) {
    if (law.is_constant()) check_constant_rates(law);
  }
  if (!is_large()) return;
  std::vector<MassAction> products;
  std::vector<const RateLaw*> plain;
  std::vector<double> law_of;
  for (const Entry& entry : entries_) {
    products.push_back(mass_action_of(entry));
    law_of.push_back(entry.is_safe ? kConstantLaw : laws_[entry.law].has_loops() ? entry.law : kPlainLaw);
    plain.push_back(law_of.back() == kPlainLaw ? &laws_[entry.law] : nullptr);
  }
  mass_action_.emplace(builder, products, *pool_);
  const auto count = [&](double kind) { return std::ranges::count(law_of, kind); };
  if (count(kPlainLaw) > 0) plain_laws_.emplace(lowering_, plain, *pool_, common_names_);
  if (count(kPlainLaw) < size() && count(kConstantLaw) < size())
    law_of_ = host_tensor(builder, Shape::vector(size()), law_of);
  if (count(kConstantLaw) == 0) return;
  builder.in_setup([&] {
    const ir::ArrayId constants = builder.array(size());
    builder.loop(size(), [&](Value j, ir::Label) { builder.store(constants, j, 0); });
    for (const RateLaw& law : laws_) {
      repeat(builder, law.is_constant() ? law.size() : 0, [&](Value member) {
        const Value j = whole_add(member, law.first());
        builder.store(constants, j, mass_action_->over_orderings(j, rate(law, member, lowering_.constants())));
      });
    }
    builder.seal(constants);
    constant_rates_ = constants;
  });
}

bool Network::has(Laws laws) const {
  return std::ranges::any_of(entries_, [&](const Entry& entry) { return (entry.pace & laws) != 0; });
}

std::vector<int> Network::reactions_of(Laws laws) const {
  std::vector<int> reactions;
  for (int j = 0; j < size(); ++j) {
    if ((entries_[j].pace & laws) != 0) reactions.push_back(j);
  }
  return reactions;
}

Network::Scope Network::scope_of(Laws laws, const std::shared_ptr<const Clock>& clock) const {
  const bool has_steady = (laws & Steady) != 0;
  LetReaders readers;
  std::vector<const RateLaw*> families;
  for (const RateLaw& law : laws_) {
    if ((entries_[law.first()].pace & laws) == 0 || (law.has_loops() && law.is_constant())) continue;
    if (law.has_loops() || !has_steady || !is_large()) readers.certain.push_back(&law.written());
    if (!law.has_loops()) continue;
    readers.repeated.push_back(&law.written());
    families.push_back(&law);
  }
  for (const Expr& let : common_lets_) {
    if (has_steady) readers.repeated.push_back(&let);
  }
  Context context =
      lowering_.lets.shared_by(readers, lowering_.on_path("reactions", clock).without_draws("a propensity"));
  for (const RateLaw* law : families) context = law->with_shared_parts(context);
  return {context, laws};
}

Value Network::rate(const RateLaw& law, Value member, const Context& context) const {
  return law.evaluate(member, context, [this](Value species) { return count(species); });
}

std::vector<Value> Network::factors(const Entry& entry, const Context& context) const {
  if (entry.is_timed) return {0};
  const MassAction law = mass_action_of(entry);
  const Value own = rate(laws_[entry.law], entry.member, context);
  std::vector<Value> factors{law.orderings == 1 ? own : own / law.orderings};
  for (const auto& [species, less] : law.factors) factors.push_back(less == 0 ? count(species) : count(species) - less);
  return factors;
}

Value Network::unchecked_propensity(Value reaction, const Scope& scope) const {
  if (reaction.is_literal()) {
    const Entry& entry = entries_[static_cast<std::size_t>(reaction.operand().number)];
    const ir::Builder::At at(lowering_.builder, laws_[entry.law].written().at);
    const std::vector<Value> all = factors(entry, scope.context);
    return std::accumulate(all.begin() + 1, all.end(), all.front(), std::multiplies());
  }
  ir::Builder& builder = lowering_.builder;
  Value own = constant_rates_ ? builder.load(*constant_rates_, reaction) : 0.0;
  const auto take = [&](double code, const std::function<Value()>& value) {
    const auto shared_out = [&] { return mass_action_->over_orderings(reaction, value()); };
    own = law_of_ ? builder.choose(equal((*law_of_)[reaction], code), shared_out, [&] { return own; }) : shared_out();
  };
  if (plain_laws_ && scope.laws != Bounded)
    take(kPlainLaw, [&] { return plain_laws_->evaluate(reaction, scope.context); });
  for (const RateLaw& law : laws_) {
    const Entry& first = entries_[law.first()];
    if (!law.has_loops() || law.is_constant() || (first.pace & scope.laws) == 0) continue;
    take(first.law, [&] {
      return rate(law, safe_index(whole_subtract(reaction, law.first()), law.size()), scope.context.guarded());
    });
  }
  return mass_action_->times_counts(reaction, own);
}

Value Network::checked(Value reaction, Value propensity) const {
  lowering_.builder.fail_if(!((propensity >= 0) & (propensity < HUGE_VAL)), bad_propensity_, reaction,
                            {{"propensity", propensity}});
  return propensity;
}

Value Network::propensity(Value reaction, const Scope& scope, bool floored) const {
  Value value = unchecked_propensity(reaction, scope);
  if (floored) value = pos(value);
  const bool is_safe = reaction.is_literal() ? entries_[static_cast<std::size_t>(reaction.operand().number)].is_safe
                                             : has_only_simple_laws();
  return is_safe ? value : checked(reaction, value);
}

Value Network::propensity(const RateLaw& law, Value member, const Scope& scope) const {
  const Value j = whole_add(member, law.first());
  if (j.is_literal()) return propensity(j, scope);
  const Value own = rate(law, member, scope.context);
  return checked(j,
                 law.reaction().propensity ? own : mass_action_->times_counts(j, mass_action_->over_orderings(j, own)));
}

std::pair<Value, Value> Network::propensity_factors(int reaction, const Scope& scope) const {
  const Entry& entry = entries_[reaction];
  if (!entry.is_safe || entry.picks.empty()) return {propensity(reaction, scope), 1};
  const std::vector<Value> all = factors(entry, scope.context);
  return {std::accumulate(all.begin() + 1, all.end() - 1, all.front(), std::multiplies()), all.back()};
}

Value Network::total(Laws laws, const std::shared_ptr<const Clock>& clock) const {
  const Scope scope = scope_of(laws, clock);
  Value total = 0;
  for (const RateLaw& law : laws_) {
    if ((entries_[law.first()].pace & laws) == 0) continue;
    const auto add = [&](Value sum, Value member) { return sum + propensity(law, member, scope); };
    if (is_large()) total = fold(lowering_.builder, law.size(), false, total, add);
    for (int member = 0; !is_large() && member < law.size(); ++member) total = add(total, member);
  }
  return total;
}

}  // namespace mcsim
