// Writes out each member of each family of reactions.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "models/lower/language/draw_names.hpp"
#include "models/syntax/firings.hpp"
#include "validation/reference/sections.hpp"

namespace mcsim::reference {
namespace {

/// Gathers what t is compared with, and the knots of tables: where an expression may jump or bend as time passes.
void find_breaks(const Node& root, std::vector<Threshold>& thresholds, Vector& knots) {
  walk(root, [&](const Node& node) {
    for (std::size_t i = 0; node.kind == Node::Kind::Compare && i < node.ops.size(); ++i) {
      for (const auto& [time, other] : {std::pair(node.args[i], node.args[i + 1]), {node.args[i + 1], node.args[i]}}) {
        const bool is_time = time->kind == Node::Kind::Variable && time->id == kTimeSlot;
        if (!is_time || mentions(*other, {kTimeSlot})) continue;
        const Operator op = node.ops[i];
        const bool flips_at = time == node.args[i] ? op == Operator::GreaterEqual || op == Operator::Less
                                                   : op == Operator::LessEqual || op == Operator::Greater;
        thresholds.push_back({other, !flips_at});
      }
    }
    if (node.lookup) knots.insert(knots.end(), node.lookup->x.elements().begin(), node.lookup->x.elements().end());
    return true;
  });
}

bool computes_with_time(const Node& condition) {
  const auto is_time = [](const Node* node) { return node->kind == Node::Kind::Variable && node->id == kTimeSlot; };
  const auto is_plain = [&](const Node* side) { return is_time(side) || !mentions(*side, {kTimeSlot}); };
  bool computes = false;
  walk(condition, [&](const Node& part) {
    computes = computes || is_time(&part);
    return part.kind != Node::Kind::Compare || !std::ranges::all_of(part.args, is_plain);
  });
  return computes;
}

class NetworkWriter : SectionWriter {
 public:
  explicit NetworkWriter(const SectionWriter& shared) : SectionWriter(shared) {}

  void write(Schedule readings) {
    network_.readings = std::move(readings);
    const Method method = model_.run.method;
    if (method > Method::Ssa && !model_.run.refines()) network_.method = method;
    if (script_.solver) network_.method = Method::Ode;
    network_.rounds_at_random = method == Method::Langevin && model_.run.refines();
    if (model_.time && (model_.time->dt || model_.time->steps)) network_.longest_step = script_.grid.nominal_step();
    network_.time_site = resolver_.site(draw_names::reaction_time());
    network_.firings_site = resolver_.site(draw_names::reaction_firings());
    for (const Reaction& reaction : model_.reactions) write_family(reaction);
    write_breaks();
    script_.network = std::move(network_);
  }

 private:
  void write_family(const Reaction& reaction) {
    const bool is_counted = find_entry(model_.state, firings_name(reaction.name)) != nullptr;
    for (std::size_t element = 0; const Resolver::Locals& member : resolver_.members_of(reaction)) {
      const auto resolved = [&](const std::optional<Expr>& expr) {
        return expr ? resolver_.resolve(*expr, "reactions." + reaction.name, member) : nullptr;
      };
      Channel channel = {.name = reaction.name, .is_mass_action = reaction.mass_action.has_value()};
      for (const Resolver::Local& loop : member) channel.name += fmt::format("[{}]", loop.value->value[0]);
      channel.rate = resolved(reaction.mass_action ? reaction.mass_action : reaction.propensity);
      channel.after = resolved(reaction.after);
      channel.delay = resolved(reaction.delay);
      channel.reactants = side_of(reaction.reactants, member);
      channel.products = side_of(reaction.products, member);
      if (channel.after) network_.species[channel.reactants.at(0).species].exits.push_back(network_.channels.size());
      if (is_counted) channel.counter = {variable(firings_name(reaction.name)).slot, element++};
      network_.channels.push_back(std::move(channel));
    }
  }

  /// Terms that name one element are added up, if their coefficients are constants.
  std::vector<Channel::Term> side_of(const std::vector<Reaction::Term>& terms, const Resolver::Locals& member) {
    std::vector<Channel::Term> side;
    for (const Reaction::Term& term : terms) {
      if (counts_firings(term.species.name)) continue;
      Channel::Term added = {species_of(term, member), static_cast<double>(term.count)};
      if (term.coefficient) added.factor = resolver_.resolve(*term.coefficient, "", member);
      if (added.factor && (!script_.solver || resolver_.is_steady(*added.factor))) {
        const double factor = resolver_.evaluate(*std::exchange(added.factor, nullptr)).number();
        added.count *= script_.solver ? factor : std::round(factor);
      }
      const auto same = std::ranges::find_if(
          side, [&](const Channel::Term& other) { return other.species == added.species && !other.factor; });
      if (same != side.end() && !added.factor) {
        same->count += added.count;
      } else {
        side.push_back(added);
      }
    }
    return side;
  }

  std::size_t species_of(const Reaction::Term& term, const Resolver::Locals& member) {
    const Variable state = variable(term.species.name);
    const Value shape = resolver_.shape_of(*state.start);
    Species species = {state.name, {state.slot}};
    for (std::size_t axis = 0; axis < term.index.size(); ++axis) {
      const std::size_t length = axis == 0 ? shape.length() : shape.columns();
      const Value index = resolver_.evaluate(*resolver_.resolve(term.index[axis], "", member));
      species.place.element = species.place.element * length + checked_index(index.number(), length);
      species.name += fmt::format("[{}]", index.number());
    }
    const auto [found, is_new] = places_.emplace(species.name, network_.species.size());
    if (is_new) network_.species.push_back(std::move(species));
    return found->second;
  }

  void write_breaks() {
    Vector knots, unused;
    for (const Channel& channel : network_.channels) {
      if (!channel.rate || !mentions(*channel.rate, {kTimeSlot})) continue;
      network_.follows_time = true;
      find_breaks(*channel.rate, network_.rate_thresholds, knots);
    }
    network_.knots = schedule_of(std::move(knots));
    for (const Trigger& event : script_.events) {
      if (!event.when) continue;
      find_breaks(*event.when, network_.event_thresholds, unused);
      network_.computes_with_time |= computes_with_time(*event.when);
    }
  }

  Network network_;
  std::map<std::string, std::size_t> places_;
};

}  // namespace

void write_network(const SectionWriter& shared, Schedule readings) { NetworkWriter(shared).write(std::move(readings)); }

}  // namespace mcsim::reference
