#include "validation/reference/brownian.hpp"

#include <algorithm>
#include <cmath>

namespace mcsim::reference {

void BrownianPath::restart(double start, std::size_t factors) {
  factors_ = factors;
  times_.assign(1, start);
  values_.assign(factors, 0);
}

std::size_t BrownianPath::place_of(double t) {
  const double rounding = 0x1p-48 * std::abs(t);
  const auto next = t - rounding > times_.back()              ? times_.end()
                    : std::abs(t - times_.back()) <= rounding ? times_.end() - 1
                                                              : std::ranges::lower_bound(times_, t - rounding);
  const std::size_t place = (next - times_.begin()) * factors_;
  const bool is_last = next == times_.end();
  if (!is_last && *next <= t + rounding) return place;

  // Between two known times, the motion is a Brownian bridge.
  const double since = t - next[-1], share = is_last ? 0 : since / (*next - next[-1]);
  times_.insert(next, t);
  values_.insert(values_.begin() + static_cast<std::ptrdiff_t>(place), factors_, 0);
  for (std::size_t i = place; i < place + factors_; ++i) {
    const double before = values_[i - factors_], after = is_last ? before : values_[i + factors_];
    values_[i] = before + share * (after - before) + std::sqrt(since * (1 - share)) * random.normal();
  }
  return place;
}

Vector BrownianPath::increments(double from, double to) {
  Vector change(factors_);
  if (factors_ == 0) return change;
  const std::size_t first = place_of(from), second = place_of(to);
  for (std::size_t i = 0; i < factors_; ++i) change[i] = values_[second + i] - values_[first + i];
  return change;
}

}  // namespace mcsim::reference
