#include "validation/reference/jumps.hpp"

#include <algorithm>
#include <cmath>

namespace mcsim::reference {

double JumpClocks::wait() {
  double least = kInfinity;
  for (std::size_t process = 0, next = 0; process < sde_.jumps.size(); ++process) {
    const Increment& noise = sde_.jumps[process];
    const Value rates = in_.slots[noise.slot] = spread(in_.evaluate(*noise.rate), noise.zero);
    for (std::size_t element = 0; element < rates.size(); ++element, ++next) {
      const double rate = rates[element];
      if (!(rate >= 0) || std::isinf(rate)) throw PathFailure("the rate of '" + noise.name + "' is out of range");
      if (next == clocks_.size()) clocks_.push_back({{process, element}, in_.random.exponential()});
      clocks_[next].rate = rate;
      if (rate > 0) least = std::min(least, clocks_[next].hazard_left / rate);
    }
  }
  return least;
}

std::optional<Jump> JumpClocks::pass(double length) {
  std::optional<Jump> jump;
  for (Clock& clock : clocks_) {
    const Increment& noise = sde_.jumps[clock.jump.process];
    const bool is_due = !in_.guide && !jump && clock.rate > 0 && clock.hazard_left / clock.rate <= length;
    clock.hazard_left = std::max(0.0, clock.hazard_left - clock.rate * length);
    if (in_.guided(noise.site, is_due ? 1 : 0) == 0) continue;
    if (jump || clock.rate == 0) throw PathFailure("'" + noise.name + "' cannot jump when it did");
    jump = clock.jump;
    clock.hazard_left = in_.random.exponential();
  }
  return jump;
}

double FiringClock::wait() {
  total_ = population_.total_propensity(propensities_);
  return total_ > 0 ? hazard_left_ / total_ : kInfinity;
}

std::optional<Vector> FiringClock::pass(double length) {
  Vector firings(propensities_.size());
  if (!in_.guide && total_ > 0 && hazard_left_ / total_ <= length)
    firings[population_.choose(propensities_, total_)] = 1;
  hazard_left_ = std::max(0.0, hazard_left_ - total_ * length);
  bool has_fired = false;
  for (std::size_t i = 0; i < firings.size(); ++i) {
    if (in_.guide) firings[i] = population_.guided_firings(propensities_[i]);
    if (firings[i] == 0) continue;
    if (has_fired || propensities_[i] == 0)
      throw PathFailure("'" + network_.channels[i].name + "' cannot fire when it did");
    has_fired = true;
  }
  if (!has_fired) return std::nullopt;
  hazard_left_ = in_.random.exponential();
  return firings;
}

}  // namespace mcsim::reference
