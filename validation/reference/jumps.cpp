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

}  // namespace mcsim::reference
