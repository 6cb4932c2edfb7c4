#include "validation/reference/network.hpp"

#include <algorithm>
#include <array>
#include <cfloat>
#include <cmath>
#include <numeric>

namespace mcsim::reference {
namespace {

/// Through three values at 0, 1/2 and 1.
struct Parabola {
  Parabola(double left, double middle, double right)
      : a(left), b(4 * middle - 3 * left - right), c(2 * (left + right) - 4 * middle) {}
  double at(double x) const { return a + x * (b + x * c); }
  double area(double x) const { return x * (a + x * (b / 2 + x * c / 3)); }

  double where_area_is(double wanted) const {
    double x = 0;
    for (double step = 0.5; step > 0x1p-53; step /= 2) x += area(x + step) < wanted ? step : 0;
    return x;
  }
  double a, b, c;
};

}  // namespace

double network_slack(double t) { return 0x1p-50 * std::abs(t); }

/// Leaves each reaction's in propensities_.
double NetworkStepper::total_at(double t) {
  in_.slots[kTimeSlot] = t;
  return population_.total_propensity(propensities_);
}

/// Just after t, since a propensity may have no value at the end of an interval, as 1/sqrt(t) has none at 0.
double NetworkStepper::total_after(double t) {
  const double total = total_at(t + std::max(network_slack(t), 0x1p-100));
  in_.slots[kTimeSlot] = t;
  return total;
}

double NetworkStepper::next_threshold(const std::vector<Threshold>& thresholds, double t) {
  double next = kInfinity;
  for (const Threshold& threshold : thresholds) {
    try {
      const double time = in_.evaluate_undisturbed(*threshold.time).number();
      if (time > t) next = std::min(next, time);
      if (time == t && threshold.flips_after) next = std::min(next, t + std::max(std::abs(t) * DBL_EPSILON, DBL_MIN));
    } catch (const PathFailure&) {
      continue;  // it may stand on a side that is not taken
    }
  }
  return next;
}

double NetworkStepper::next_event(double t) {
  double next = std::min({next_threshold(network_.event_thresholds, t), events_.next_due(), population_.next_due()});
  const auto await = [&](const auto& entries) {
    for (const auto& entry : entries) next = std::min(next, entry.schedule.after(t + network_slack(t)));
  };
  await(script_.events);
  await(script_.choices);
  await(script_.means);
  return next;
}

/// Finds where a condition that computes with t turns. With no bound, it looks over stretches that double in length.
double NetworkStepper::next_turn(double from, double to) {
  constexpr double kHorizon = 1e12;
  if (!network_.computes_with_time) return to;
  const double start = script_.grid.first().t, end = script_.grid.end();
  double turn = to;
  for (double left = from; left < to && left - start < kHorizon && turn == to;) {
    const double span = end < kInfinity ? end - start : 1 + left - start, right = std::min(to, left + span);
    const double found =
        events_.first_turn(left, right, looks_for((right - left) / span), [](double t) { return Instant{t}; });
    if (found < right) turn = found;
    left = right;
  }
  in_.set_time(from);
  return turn;
}

bool NetworkStepper::has_ended() {
  const double t = in_.slots[kTimeSlot].number();
  if (is_spent_ || t >= script_.grid.end()) return true;
  if (script_.grid.end() < kInfinity || next_event(t) < kInfinity || total_after(t) > 0) return false;
  if (next_turn(t, kInfinity) < kInfinity) return false;
  if (!network_.follows_time) return true;
  if (in_.guide) return !in_.guide->has_another_step();
  const bool is_over = time_of_hazard(t, kInfinity, 1e-12) == kInfinity;
  in_.slots[kTimeSlot] = t;
  return is_over;
}

double NetworkStepper::plan() {
  const double from = in_.slots[kTimeSlot].number();
  const double limit =
      std::min({script_.grid.end(), next_event(from), network_.readings.after(from + network_slack(from))});
  firings_.assign(network_.channels.size(), 0);
  if (in_.guide) return follow_guide(from, limit);
  return network_.method == Method::Langevin ? langevin_step(from, limit) : exact_step(from, limit);
}

// A step that goes back, or past a named time, is cut here, and so shows as a difference in t.
double NetworkStepper::follow_guide(double from, double limit) {
  const bool is_exact = network_.method == Method::Ssa;
  // Between leaps, tau_leap may take exact steps, which need no bound while the propensities stand still.
  const bool may_wait = is_exact || (network_.method == Method::TauLeap && !network_.follows_time);
  const double longest = from + network_.longest_step * (1 + 1e-9);
  double farthest = may_wait ? limit : std::min(limit, longest);
  if (has_ended()) farthest = from;
  double to = std::clamp(in_.guided(network_.time_site, std::isinf(farthest) ? from : farthest), from, farthest);
  if (to > from && to + network_slack(to) >= limit) to = limit;
  try {
    total_at(is_exact ? to : from);
  } catch (const PathFailure&) {
    if (!is_exact || (to != from && to != limit)) throw;
    total_after(to == from ? from : std::midpoint(from, to));  // it has no value at an end, where nothing fires
  }
  double all = 0;
  for (std::size_t i = 0; i < firings_.size(); ++i) {
    const double n = firings_[i] = population_.guided_firings(propensities_[i]);
    all += n;
    const bool is_count = n >= 0 && n == std::floor(n) && !((is_exact || to > longest) && all > 1);
    // A leap over a propensity that depends on t may see what its start does not.
    const bool had_chance = n == 0 || propensities_[i] > 0 || (!is_exact && network_.follows_time);
    if (!had_chance || (!is_count && network_.method != Method::Langevin)) {
      throw PathFailure("'" + network_.channels[i].name + "' cannot fire as often as it did");
    }
  }
  return to;
}

// Gillespie's direct method (1977).
double NetworkStepper::exact_step(double from, double limit) {
  const double hazard = in_.random.exponential();
  double total = total_after(from);
  const double to = network_.follows_time ? time_of_hazard(from, limit, hazard) : from + hazard / total;
  if (const double turn = next_turn(from, std::min(to, limit)); turn < std::min(to, limit)) return turn;
  if (to >= limit) {
    is_spent_ = std::isinf(limit);
    return is_spent_ ? from : limit;
  }
  if (network_.follows_time) total = total_at(to);
  if (total > 0) firings_[population_.choose(propensities_, total)] = 1;
  return to;
}

// When the integral of the total propensity reaches `hazard`; the limit if it does not. A panel is halved until one
// parabola predicts its quarter points, and is then integrated as two.
double NetworkStepper::time_of_hazard(double from, double limit, double hazard) {
  constexpr double kHazardError = 1e-5, kLeastPanels = 64, kHorizon = 1e100;
  const double start = script_.grid.first().t, span = script_.grid.end() - start;
  double t = from, width = 2 * hazard / total_after(from);
  while (t < limit) {
    if (t > kHorizon) return limit;
    const double widest = (span < kInfinity ? span : 1 + t - start) / kLeastPanels;
    const double next = std::min({t + std::max(std::min(width, widest), 4 * network_slack(t)), limit,
                                  network_.knots.after(t), next_threshold(network_.rate_thresholds, t)});
    width = next - t;
    std::array<double, 5> f{};
    const double inset = std::min(width / 4, std::max(0x1p-30 * width, network_slack(next)));
    for (int i = 0; i < 5; ++i) f[i] = total_at(t + std::clamp(width * i / 4, inset, width - inset));
    const Parabola whole(f[0], f[2], f[4]);
    const double error = width * std::max(std::abs(whole.at(0.25) - f[1]), std::abs(whole.at(0.75) - f[3]));
    if (error > kHazardError && width > 16 * network_slack(t)) {
      width /= 2;
      continue;
    }
    for (int i = 0; i < 4; i += 2) {
      const Parabola half(f[i], f[i + 1], f[i + 2]);
      const double area = half.area(1) * width / 2;
      if (area >= hazard) return t + width / 4 * (i + 2 * half.where_area_is(2 * hazard / width));
      hazard -= area;
    }
    t = next;
    width *= 4;
  }
  return limit;
}

// Euler-Maruyama on the chemical Langevin equation (Gillespie 2000).
double NetworkStepper::langevin_step(double from, double limit) {
  const double whole = from + network_.longest_step;
  const double to = next_turn(from, limit <= whole + script_.grid.slack() ? limit : whole);
  total_at(from);
  for (std::size_t i = 0; i < firings_.size(); ++i) {
    const double mean = propensities_[i] * (to - from);
    firings_[i] = mean + std::sqrt(mean) * in_.random.normal();
  }
  return to;
}

bool NetworkStepper::fire() {
  population_.fire(firings_);
  return network_.method != Method::Ssa || std::ranges::count(firings_, 1) > 0;
}

}  // namespace mcsim::reference
