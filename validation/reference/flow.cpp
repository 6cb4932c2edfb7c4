#include "validation/reference/flow.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "validation/reference/population.hpp"
#include "validation/reference/reads.hpp"
#include "validation/reference/switches.hpp"

namespace mcsim::reference {
namespace {

/// With jitter, a step errs by up to this many tolerances, since it stands for several of the engine's.
constexpr double kJitterTolerances = 4;

/// With jitter the solver must not try to resolve the disturbances, and it takes the engine's floor.
Radau::Accuracy accuracy_of(const Script& script) {
  const double tolerance = script.solver->tolerance;
  if (script.jitter != 0) return {std::min(8 * kJitterTolerances * tolerance, 1e-2), tolerance};
  return {std::clamp(tolerance / 10, 1e-13, 1e-9), std::min(tolerance / 100, 1e-10)};
}

/// Short steps keep a pulse in t from passing unseen.
double least_steps(const Script& script) {
  return std::ranges::any_of(rates_of(script), [](const Node* rate) { return rate->has(kTime); }) ? 128 : 16;
}

}  // namespace

Flow::Flow(const Script& script, Interpreter& interpreter, EventRunner& events)
    : script_(script),
      in_(interpreter),
      events_(events),
      offsets_(script.slots),
      radau_([this](double t, const Vector& x) { return derivative(t, x); }, accuracy_of(script), interpreter.work),
      span_(std::isinf(script.grid.end()) ? 16 * script.grid.nominal_step()
                                          : script.grid.end() - script.grid.first().t),
      longest_step_(span_ / least_steps(script)) {
  if (script.sde) {
    for (const Equation& equation : script.sde->equations) slots_.push_back(equation.slot);
  }
  if (script.network) {
    for (const Species& species : script.network->species) slots_.push_back(species.place.slot);
    for (const Channel& channel : script.network->channels) {
      if (channel.counter) slots_.push_back(channel.counter->slot);
    }
  }
  std::ranges::sort(slots_);
  slots_.erase(std::unique(slots_.begin(), slots_.end()), slots_.end());
  for (const int slot : slots_) {
    offsets_[slot] = leanings_.size();
    for (std::size_t i = 0; i < in_.slots[slot].size(); ++i) leanings_.push_back(in_.wobble());
  }
}

void Flow::place(double t, const Vector& x) {
  const double inset = std::min(hair_, (to_ - from_) / 2);
  in_.set_time(std::max(from_ + inset, std::min(t, to_ - inset)));
  for (std::size_t next = 0; const int slot : slots_) {
    for (double& element : in_.slots[slot].writable()) element = x[next++];
  }
  in_.work += 8 + x.size();
}

void Flow::add_reactions(const Network& network, Vector& slope) {
  Vector counts(network.species.size());
  for (const Channel& channel : network.channels) {
    const double rate = propensity(network, channel, in_);
    // What a catalyst loses and gains is netted first, so that a fast reaction leaves no rounding in it.
    const auto add = [&](const Channel::Term& term, double sign) {
      counts[term.species] += sign * term.count * (term.factor ? in_.evaluate_undisturbed(*term.factor).number() : 1);
    };
    for (const Channel::Term& term : channel.reactants) add(term, -1);
    for (const Channel::Term& term : channel.products) add(term, 1);
    for (const auto* side : {&channel.reactants, &channel.products}) {
      for (const Channel::Term& term : *side)
        slope[index_of(network.species[term.species].place)] += std::exchange(counts[term.species], 0) * rate;
    }
    if (channel.counter) slope[index_of(*channel.counter)] += rate;
  }
}

/// It has no jitter, which would swamp the differences that give the Jacobian.
Vector Flow::derivative(double t, const Vector& x) {
  in_.check_budget();
  place(t, x);
  Vector slope(x.size());
  if (script_.sde) {
    in_.slots[kDtSlot] = 1;
    const Interpreter::Standstill still(in_);
    for (const Equation& equation : script_.sde->equations) {
      const Value drift = in_.evaluate_undisturbed(*equation.drift);
      for (std::size_t i = 0; i < in_.slots[equation.slot].size(); ++i) slope[index_of({equation.slot, i})] = drift[i];
    }
  }
  in_.slots[kDtSlot] = script_.grid.nominal_step();
  const Interpreter::Standstill still(in_);
  if (script_.network) add_reactions(*script_.network, slope);
  return slope;
}

void Flow::stand_at(double t) {
  in_.slots[kDtSlot] = script_.grid.nominal_step();
  place(t, radau_.state_at(t));
}

int Flow::looks_within(double from, double to) const { return looks_for((to - from) / span_); }

/// The errors of more and more steps are made at once, or a state that rests on a kink would cross it at every step.
/// No state changes its sign, since its domain may end at 0.
void Flow::disturb(Vector& x) {
  const double steps = steps_ - steps_disturbed_;
  if (steps <= steps_ / 16) return;
  steps_disturbed_ = steps_;
  for (std::size_t i = 0; i < x.size(); ++i) {
    const double error = steps * kJitterTolerances * script_.solver->tolerance * radau_.scale(i, x[i]) * leanings_[i];
    if (x[i] != 0) x[i] += std::abs(error) < std::abs(x[i]) ? error : std::copysign(error, x[i]);
  }
}

double Flow::plan(double from, double limit) {
  constexpr int kMostQuickTurns = 64;
  constexpr double kSlidingSteps = 8192;
  // An event that puts the state back on its own boundary would fire without end. It then fires after each short step.
  const bool slides = quick_turns_ >= kMostQuickTurns;
  has_slid_ |= slides;
  from_ = from;
  hair_ = 4 * script_.grid.fine_slack(from);
  const double farthest = from + (slides ? span_ / kSlidingSteps : longest_step_);
  to_ = farthest + 1e-6 * longest_step_ < limit ? farthest : limit;
  const double smooth = next_switch(in_, script_.switching, from + hair_, to_);
  if (smooth < to_ - 4 * script_.grid.fine_slack(to_)) to_ = smooth;
  Vector x;
  for (const int slot : slots_) x.insert(x.end(), in_.slots[slot].elements().begin(), in_.slots[slot].elements().end());
  if (script_.jitter != 0 && !has_just_turned_) disturb(x);
  ++steps_;
  const double end = radau_.step(from, x, to_, hair_);
  if (std::ranges::none_of(script_.events, [](const Trigger& event) { return event.when; })) return to_ = end;

  const double turn = events_.first_turn(from, end, looks_within(from, end), [&](double t) {
    stand_at(t);
    return Instant{t, script_.grid.fine_slack(t)};
  });
  const bool is_quick = turn < end && turn - from < 1e-7 * (from - script_.grid.first().t) + 2 * hair_;
  has_just_turned_ = turn < end;
  quick_turns_ = is_quick ? quick_turns_ + 1 : 0;
  // A condition in t is met a hair early, and so must wait for the switch or the date that it names.
  return to_ = slides || turn > end - 8 * script_.grid.fine_slack(end) ? end : turn;
}

}  // namespace mcsim::reference
