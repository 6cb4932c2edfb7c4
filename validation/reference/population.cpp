#include "validation/reference/population.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <span>
#include <string>
#include <utility>

namespace mcsim::reference {
namespace {

const Network& network_that_fires(const Script& script) {
  static const Network kNone;
  return script.network && !script.solver ? *script.network : kNone;
}

}  // namespace

double propensity(const Network& network, const Channel& channel, Interpreter& in) {
  if (!channel.rate) return 0;
  const bool is_real = network.method == Method::Ode;
  double value = (is_real ? in.evaluate_undisturbed(*channel.rate) : in.evaluate(*channel.rate)).number();
  for (std::size_t k = 0; channel.is_mass_action && k < channel.reactants.size(); ++k) {
    const Channel::Term& term = channel.reactants[k];
    const double count = in.read(network.species[term.species].place);
    for (int i = 0; i < term.count; ++i) value *= (is_real ? count : count - i) / (i + 1);
    ++in.work;
  }
  ++in.work;
  if (network.method == Method::Langevin) value = greatest(value, 0);
  if (is_real || (value >= 0 && value < kInfinity)) return value;
  throw PathFailure("the propensity of '" + channel.name + "' is negative or not finite", channel.rate->at);
}

Population::Population(const Script& script, Interpreter& interpreter)
    : network_(network_that_fires(script)),
      in_(interpreter),
      changes_(network_.species.size()),
      individuals_(network_.species.size()) {}

double Population::total_propensity(Vector& each) {
  each.clear();
  const Interpreter::Standstill still(in_);
  for (const Channel& channel : network_.channels) each.push_back(propensity(network_, channel, in_));
  return std::accumulate(each.begin(), each.end(), 0.0);
}

std::size_t Population::choose(const Vector& propensities, double total) {
  double rest = total * in_.random.uniform();
  std::size_t chosen = 0;
  for (std::size_t i = 0; i < propensities.size() && rest >= 0; ++i) {
    if (propensities[i] > 0) chosen = i;
    rest -= propensities[i];
  }
  return chosen;
}

double Population::guided_firings(double propensity) {
  static const std::array<std::string, 1> kNames = {"propensity"};
  return in_.guide->draw(network_.firings_site, kNames, std::span(&propensity, 1), 0);
}

void Population::add(const std::vector<Channel::Term>& terms, double times) {
  for (const Channel::Term& term : terms) changes_[term.species] += times * term.count;
}

/// A delay is drawn in the state that the firing finds.
void Population::begin(std::size_t index, double times) {
  const Channel& channel = network_.channels[index];
  for (int i = 0; channel.delay && i < times; ++i) {
    deliveries_.emplace(in_.time_after(*channel.delay), index);
  }
  add(channel.reactants, -times);
  if (!channel.delay) add(channel.products, times);
  if (channel.counter) in_.write(*channel.counter, in_.read(*channel.counter) + times);
}

void Population::fire(const Vector& firings) {
  for (std::size_t i = 0; i < firings.size(); ++i) {
    if (firings[i] != 0) begin(i, firings[i]);
  }
  in_.work += 10 + changes_.size() + firings.size();
  settle();
}

double Population::next_due() const {
  double next = deliveries_.empty() ? kInfinity : deliveries_.begin()->first;
  for (const std::vector<Individual>& all : individuals_) {
    for (const Individual& individual : all) next = std::min(next, individual.leaves_at);
    in_.work += all.size() / 8;
  }
  return next;
}

void Population::complete_next() {
  const double due = next_due();
  if (!deliveries_.empty() && deliveries_.begin()->first == due) {
    add(network_.channels[deliveries_.extract(deliveries_.begin()).mapped()].products, 1);
    return settle();
  }
  for (std::vector<Individual>& all : individuals_) {
    const auto leaving = std::ranges::find(all, due, &Individual::leaves_at);
    if (leaving == all.end()) continue;
    begin(leaving->exit, 1);
    all.erase(leaving);
    return settle();
  }
}

void Population::complete_until(double time) {
  while (next_due() <= time) {
    in_.count_step();
    complete_next();
  }
}

void Population::match_individuals(std::size_t species, double count) {
  std::vector<Individual>& all = individuals_[species];
  while (static_cast<double>(all.size()) > count) {
    const auto taken = static_cast<std::size_t>(in_.random.uniform() * static_cast<double>(all.size()));
    std::swap(all[std::min(taken, all.size() - 1)], all.back());
    all.pop_back();
  }
  while (static_cast<double>(all.size()) < count) {
    in_.check_budget();
    Individual& individual = all.emplace_back();
    for (const std::size_t exit : network_.species[species].exits) {
      const double time = in_.time_after(*network_.channels[exit].after);
      if (time < individual.leaves_at) individual = {time, exit};
    }
  }
}

void Population::settle() {
  const bool is_real = network_.method == Method::Langevin;
  for (std::size_t i = 0; const Species& species : network_.species) {
    const double change = std::exchange(changes_[i++], 0);
    double x = in_.read(species.place) + change;
    if (is_real && change != 0) x = greatest(x, 0);
    if (network_.rounds_at_random && x != std::floor(x)) x = std::floor(x + in_.random.uniform());
    const double kept = is_real ? x : std::round(x);
    if (!(kept >= 0 && std::abs(kept - x) <= 1e-9 + 1e-15 * kept)) {
      throw PathFailure("the count of '" + species.name + "' is negative, or not a whole number");
    }
    in_.write(species.place, kept + 0.0);
  }
  auto pending = static_cast<double>(deliveries_.size());
  for (const Species& species : network_.species) pending += species.exits.empty() ? 0 : in_.read(species.place);
  in_.check_pending(pending);
  for (std::size_t i = 0; const Species& species : network_.species) {
    if (!species.exits.empty()) match_individuals(i, in_.read(species.place));
    ++i;
  }
}

}  // namespace mcsim::reference
