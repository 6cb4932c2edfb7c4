#include "validation/reference/step_errors.hpp"

#include <algorithm>
#include <set>

#include "validation/reference/reads.hpp"

namespace mcsim::reference {
namespace {

bool has(const Node* node, unsigned reads) { return node && node->has(reads); }

bool has_event_between_dates_on(const Script& script, unsigned reads) {
  return std::ranges::any_of(script.events,
                             [&](const Trigger& event) { return !event.at_dates && has(event.when, reads); });
}

}  // namespace

bool has_exact_steps(const Script& script) {
  if (!script.sde || script.solver) return true;
  constexpr unsigned kMoving = kTime | kFlowing;
  const auto moves = [&](const Node* rate) { return rate->has(kMoving); };
  const auto needs_looks = [&](const Watch& watch) {
    return watch.kind != Watch::Kind::At && !watch.at_dates && watch.value->has(watch.is_bridged ? kTime : kMoving);
  };
  return script.sde->bridges.size() < 2 && std::ranges::none_of(rates_of(script), moves) &&
         std::ranges::none_of(script.watches, needs_looks) && !has_event_between_dates_on(script, kFlowing);
}

bool has_root_errors(const Script& script) {
  if (!script.sde || script.sde->brownian.empty()) return false;
  return has_event_between_dates_on(script, kFlowing) || std::ranges::any_of(script.watches, [](const Watch& watch) {
           return watch.seeks_extreme() && !watch.at_dates && !watch.is_bridged && watch.value->has(kFlowing);
         });
}

bool can_leap(const Script& script, const Reading& reading) {
  const auto equation_leaps = [](const Equation& equation) {
    return equation.drift->has(kLeap) || equation.diffusion->has(kLeap) ||
           std::ranges::any_of(equation.jumps, [](const Node* terms) { return terms->has(kLeap); });
  };
  const auto event_leaps = [](const Trigger& event) {
    return has(event.when, kState) || has(event.delay, kState) || has(event.priority, kState) ||
           event.body->has(kLeap) ||
           std::ranges::any_of(event.kept, [](const Trigger::Kept& kept) { return kept.value->has(kLeap); });
  };
  if (has(reading.value, kLeap) || has(reading.given, kState) || has(script.step, kLeap)) return true;
  if (std::ranges::any_of(script.events, event_leaps) || !script.choices.empty()) return true;
  if (script.network && !script.solver) return true;
  const auto mean_leaps = [](const Mean& mean) {
    return mean.target->has(kLeap) ||
           std::ranges::any_of(mean.visible, [](const Learner::Visible& x) { return x.value->has(kLeap); });
  };
  if (std::ranges::any_of(script.means, mean_leaps)) return true;
  return script.sde && (std::ranges::any_of(script.sde->equations, equation_leaps) ||
                        std::ranges::any_of(script.sde->jumps,
                                            [](const Increment& noise) { return noise.rate->has(kState | kTime); }));
}

double leeway_of(const Script& script, const Reading& reading) {
  if (!script.solver) return 0;
  const auto moves = [&](int id) { return script.watches[id].kind != Watch::Kind::At; };
  bool is_nested = false;
  walk(*reading.value, [&](const Node& part) {
    if (part.kind != Node::Kind::PathFunction) return true;
    std::set<int> ids = script.watches[part.id].inner;
    ids.insert(part.id);
    for (const int id : ids)
      is_nested = is_nested || (moves(id) && std::ranges::any_of(script.watches[id].inner, moves));
    return true;
  });
  return is_nested ? script.solver->nested_leeway() : script.solver->leeway();
}

}  // namespace mcsim::reference
