#include "models/sbml/net_rate.hpp"

#include <algorithm>
#include <map>

#include "models/sbml/trials.hpp"

namespace mcsim::sbml {
namespace {

using Names = std::vector<std::string>;

/// Tells whether the rate is never negative, and is 0 without any one of the species that it uses up.
bool is_propensity(const Math& rate, const Names& used, const Trials& trials) {
  const auto can_overdraw = [&](const std::string& one) { return trials.signs(rate, trials.without({one})).positive; };
  return !trials.signs(rate).negative && std::ranges::none_of(used, can_overdraw);
}

/// Writes math as one part less another, and goes no deeper than into what takes both signs.
class Splitter {
 public:
  struct Parts {
    Math plus, minus;
  };

  Splitter(const Scenario& scenario, const Trials& trials) : scenario_(scenario), trials_(trials) {}

  Parts split(const Math& math) {
    const auto [positive, negative] = trials_.signs(math);
    if (!negative || --parts_left_ < 0) return {math, number(0)};
    if (const std::optional<Math> inside = scenario_.opened(math)) return split(*inside);
    if (math.is(AST_PLUS) || math.is(AST_MINUS)) return of_sum(math);
    if (math.is(AST_TIMES) || math.is(AST_DIVIDE)) {
      if (std::optional<Parts> parts = of_product(math)) return std::move(*parts);
    }
    if (math.is(AST_FUNCTION_PIECEWISE)) return of_pieces(math);
    return positive ? Parts{math, number(0)} : Parts{number(0), number(0) - math};
  }

 private:
  Parts of_sum(const Math& sum) {
    Parts total;
    for (const Math& term : sum.args) {
      Parts parts = split(term);
      if (sum.is(AST_MINUS) && &term == &sum.args.back()) std::swap(parts.plus, parts.minus);
      total = {total.plus + parts.plus, total.minus + parts.minus};
    }
    return total;
  }

  /// Splits the one factor without which the product keeps its sign.
  std::optional<Parts> of_product(const Math& product) {
    for (std::size_t i = 0; i < (product.is(AST_DIVIDE) ? 1 : product.args.size()); ++i) {
      const auto with = [&](const Math& factor) {
        Math result = product;
        result.args[i] = factor;
        return factor.is_number(0) ? factor : result;
      };
      const auto others = trials_.signs(with(number(1)));
      const auto own = trials_.signs(product.args[i]);
      if (!own.negative || (others.negative && (others.positive || !own.positive))) continue;
      const Parts parts = split(product.args[i]);
      if (!others.negative) return Parts{with(parts.plus), with(parts.minus)};
      if (!parts.minus.is_number(0)) return Parts{number(0) - with(parts.minus), number(0) - with(parts.plus)};
    }
    return {};
  }

  Parts of_pieces(const Math& pieces) {
    Parts result{pieces, pieces};
    for (std::size_t i = 0; i < pieces.args.size(); i += 2) {
      Parts parts = split(pieces.args[i]);
      result.plus.args[i] = std::move(parts.plus);
      result.minus.args[i] = std::move(parts.minus);
    }
    return result;
  }

  const Scenario& scenario_;
  const Trials& trials_;
  int parts_left_ = 1000;
};

/// The species of which a firing takes more than it makes, and the reverse.
struct NetChange {
  Names taken, made, all;
};

NetChange net_change(const Scenario::Reaction& reaction, const Scenario& scenario) {
  std::map<std::string, double> changes;
  for (const Scenario::Term& term : reaction.reactants) changes[term.species] -= evaluate(term.coefficient, scenario);
  for (const Scenario::Term& term : reaction.products) changes[term.species] += evaluate(term.coefficient, scenario);
  NetChange net;
  for (const auto& [species, change] : changes) {
    if (change == 0) continue;
    (change < 0 ? net.taken : net.made).push_back(species);
    net.all.push_back(species);
  }
  return net;
}

bool can_be_negative(const Math& law, const Scenario& scenario) {
  bool found = false;
  const auto look = [&](const Math& node) {
    const bool keeps_sign = node.kind != Math::Kind::Operator || node.is(AST_PLUS) || node.is(AST_TIMES) ||
                            node.is(AST_DIVIDE) || node.is(AST_POWER) || node.is(AST_FUNCTION_POWER);
    found = found || !keeps_sign || node.number < 0;
  };
  for_each_node(law, look);
  for (const Variable* variable : scenario.reached_by(law)) {
    found = found || variable->start < 0;
    for_each_node(variable->value.value(), look);
  }
  return found;
}

}  // namespace

Directions directions_of(const Scenario::Reaction& reaction, const Scenario& scenario) {
  using enum Scenario::Reaction::Reversible;
  const Math& law = reaction.propensity;
  if (!can_be_negative(law, scenario)) return {};
  const NetChange net = net_change(reaction, scenario);
  const bool turns_negative = Trials(law, net.all, scenario, 0).signs(law).negative;
  // A backward constant that is 0 in the file may be set in the scenario.
  const Trials trials(law, net.all, scenario, turns_negative ? 0 : 1e-9);
  if (!trials.signs(law).negative) return {};

  const auto [forward, backward] = Splitter(scenario, trials).split(law);
  const bool is_split = is_propensity(forward, net.taken, trials) && is_propensity(backward, net.made, trials);
  // Where the file says that it runs one way, k*(N - X) is one rate, and only kf*A - kr*B is beyond doubt.
  const bool is_plainly_net =
      !net.taken.empty() && !net.made.empty() && trials.signs(backward, trials.without(net.taken)).positive;
  if (is_split && (reaction.reversible != No || is_plainly_net)) {
    return {Directions::Kind::TwoWays, forward, backward, reaction.reversible == Unstated && !is_plainly_net};
  }
  if (!turns_negative) return {};

  const bool starts_negative = evaluate(law, scenario) < 0;
  const bool products_reverse_it = !net.made.empty() && !trials.signs(law, trials.without(net.made)).negative;
  const bool is_net = reaction.reversible == Yes || (reaction.reversible == Unstated && products_reverse_it);
  return {starts_negative || is_net ? Directions::Kind::Inseparable : Directions::Kind::OneWay};
}

}  // namespace mcsim::sbml
