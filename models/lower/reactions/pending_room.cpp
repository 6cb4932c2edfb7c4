#include "models/lower/reactions/pending_room.hpp"

#include <algorithm>
#include <bit>
#include <set>

#include "models/lower/language/expression.hpp"
#include "models/lower/lowering.hpp"

namespace mcsim {
namespace {

/// Lists the species that some reaction takes from. No other can turn into something pending.
std::set<int> sources_of(const Network& network) {
  std::set<int> sources;
  for (const Network::Entry& entry : network.entries()) {
    if (entry.leaves >= 0) sources.insert(entry.leaves);
    for (const Network::Change& change : entry.changes) {
      if (change.by < 0) sources.insert(change.species);
    }
  }
  return sources;
}

/// Tells whether no reaction adds to the total of those, where what is on its way counts as at least one.
bool never_grows(const Network& network, const std::set<int>& sources) {
  const auto gain = [&](const Network::Entry& entry) {
    double sum = 0;
    for (const Network::Change& change : entry.changes) sum += sources.contains(change.species) ? change.by : 0;
    return sum;
  };
  return std::ranges::all_of(network.entries(), [&](const Network::Entry& entry) {
    if (entry.is_timed && entry.leaves < 0) return true;
    return gain(entry) + (entry.second_half < 0 ? 0 : std::max(1.0, gain(network.entries()[entry.second_half]))) <= 0;
  });
}

}  // namespace

int room_for_pending(Lowering& lowering, const Network& network) {
  constexpr double kMostAskedFor = 1'000'000, kForOpenNetwork = 1 << 14, kMostByDefault = 1 << 16,
                   kMostWithCopies = 256;
  const Model& model = lowering.model;
  if (model.run.max_pending)
    return static_cast<int>(constant_whole(*model.run.max_pending, lowering, "max_pending", 1, kMostAskedFor));
  const std::set<int> sources = sources_of(network);
  std::set<int> states;
  for (const int species : sources) states.insert(network.state_of(species));
  bool is_closed = never_grows(network, sources);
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
  // The way to a rare event keeps many copies of a path.
  return static_cast<int>(std::bit_ceil(static_cast<unsigned>(model.rare ? std::min(room, kMostWithCopies) : room)));
}

}  // namespace mcsim
