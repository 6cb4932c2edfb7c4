#include "models/lower/reactions/pending_room.hpp"

#include <algorithm>
#include <bit>
#include <set>

#include "models/lower/language/expression.hpp"
#include "models/lower/lowering.hpp"

namespace mcsim {
namespace {

/// Tells whether no reaction adds to the total of the counts, where what is on its way counts as at least one.
bool never_grows(const Network& network) {
  const std::vector<int> species = network.true_species();
  const auto gain = [&](const Network::Entry& entry) {
    double sum = 0;
    for (const Network::Change& change : entry.changes)
      sum += std::ranges::binary_search(species, change.species) ? change.by : 0;
    return sum;
  };
  return std::ranges::all_of(network.entries(), [&](const Network::Entry& entry) {
    if (entry.is_timed && entry.leaves < 0) return true;
    return gain(entry) + (entry.second_half < 0 ? 0 : std::max(1.0, gain(network.entries()[entry.second_half]))) <= 0;
  });
}

}  // namespace

int room_for_pending(Lowering& lowering, const Network& network) {
  constexpr double kMostAskedFor = 1'000'000, kForOpenNetwork = 1 << 14, kMostByDefault = 1 << 16;
  const Model& model = lowering.model;
  if (model.run.max_pending)
    return static_cast<int>(constant_whole(*model.run.max_pending, lowering, "max_pending", 1, kMostAskedFor));
  std::set<int> states;
  for (const int species : network.true_species()) states.insert(network.state_of(species));
  for (const Network::Entry& entry : network.entries()) {
    if (entry.leaves >= 0) states.insert(network.state_of(entry.leaves));
  }
  bool is_closed = never_grows(network);
  double total = 0;
  for (const int state : states) {
    const Definition& start = model.state[state];
    const bool is_known = is_constant(start.value, lowering.constants());
    is_closed = is_closed && is_known && !is_assigned(start.name, model);
    if (!is_known) continue;
    for (const double count : lower_constant(start.value, lowering).values(lowering.builder)) total += count;
  }
  // As a power of two, it seldom changes between the points of a sweep, which then share their code.
  const double room = std::clamp(total, is_closed ? kShort + 1 : kForOpenNetwork, kMostByDefault);
  return static_cast<int>(std::bit_ceil(static_cast<unsigned>(room)));
}

}  // namespace mcsim
