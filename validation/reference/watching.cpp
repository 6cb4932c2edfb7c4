#include "validation/reference/watching.hpp"

#include <algorithm>
#include <cstddef>
#include <functional>
#include <optional>

#include <cmath>
#include <numeric>
#include "validation/reference/switches.hpp"

namespace mcsim::reference {
namespace {

using WatchKind = Watch::Kind;

/// Halves each piece until Simpson's rule on it agrees with that on its halves.
class AdaptiveSimpson {
 public:
  AdaptiveSimpson(Interpreter& in, const Node& integrand, double span) : in_(in), integrand_(integrand), span_(span) {}

  Value at(double t) {
    in_.slots[kTimeSlot] = t;
    Value value = in_.evaluate(integrand_);
    for (const double x : value.elements()) largest_ = std::max(largest_, std::abs(x));
    return value;
  }

  Value piece(double from, double to, const Value& left, const Value& middle, const Value& right, int depth) {
    constexpr int kMostDepth = 45;
    const double half = std::midpoint(from, to);
    const Value first = at(std::midpoint(from, half)), second = at(std::midpoint(half, to));
    bool is_rough = false;
    Value sum = tabulate(left, [&](std::size_t i) {
      const double coarse = (to - from) / 6 * (left[i] + 4 * middle[i] + right[i]);
      const double fine = (to - from) / 12 * (left[i] + 4 * first[i] + 2 * middle[i] + 4 * second[i] + right[i]);
      is_rough = is_rough || std::abs(fine - coarse) > 1e-12 * largest_ * span_;
      return fine + (fine - coarse) / 15;
    });
    if (!is_rough || depth == kMostDepth) return sum;
    return operate(Operator::Add, piece(from, half, left, first, middle, depth + 1),
                   piece(half, to, middle, second, right, depth + 1));
  }

 private:
  Interpreter& in_;
  const Node& integrand_;
  double span_, largest_ = 0;
};

/// Three-point Gauss-Legendre, on two pieces that meet at a random time.
Value by_fixed_rule(Interpreter& in, const Node& integrand, double from, double to) {
  const double node = std::sqrt(0.6), width = to - from;
  Value sum;
  double left = from;
  for (const double right : {from + width * std::abs(in.wobble()), to}) {
    const double half = (right - left) / 2;
    for (const auto& [x, weight] : {std::pair(-node, 5.0 / 9), {0, 8.0 / 9}, {node, 5.0 / 9}}) {
      in.slots[kTimeSlot] = left + half * (1 + x);
      sum = elementwise(sum, in.evaluate(integrand), [w = weight * half](double s, double f) { return s + w * f; });
    }
    left = right;
  }
  return sum;
}

/// Integrates over time, while the state stands still, to about 1e-12 relative. If the script has jitter, it errs as
/// the engine's fixed rule may. It changes the interpreter's t.
Value integrate(const Script& script, Interpreter& in, const Node& integrand, double from, double to) {
  constexpr double kStretchesInPath = 256;
  if (!integrand.has(kTime)) return operate(Operator::Multiply, in.evaluate(integrand), to - from);
  AdaptiveSimpson simpson(in, integrand, to - from);
  Value sum;
  for_each_stretch(script, in, integrand, from, to, kStretchesInPath, [&](double left, double right, double hair) {
    // The ends are left out, as the integrand may be singular or may jump there.
    const Value part = script.jitter != 0
                           ? by_fixed_rule(in, integrand, left, right)
                           : simpson.piece(left, right, simpson.at(left + hair), simpson.at(std::midpoint(left, right)),
                                           simpson.at(right - hair), 0);
    sum = operate(Operator::Add, sum, part);
  });
  return sum;
}

/// Finds the one peak of f between two times, by ternary search.
double time_of_peak(const std::function<double(double)>& f, double low, double high) {
  for (int round = 0; round < 50; ++round) {
    const double third = (high - low) / 3;
    f(low + third) < f(high - third) ? low += third : high -= third;
  }
  return low;
}

}  // namespace

/// A failure is kept for whatever reads the path function's value.
template <class Work>
void Watcher::for_each(const Work& work) {
  for (std::size_t i = 0; i < script_.watches.size(); ++i) {
    Memory& memory = in_.memories[i];
    try {
      if (!memory.failure) work(script_.watches[i], memory);
    } catch (const PathFailure& failure) {
      memory.failure = failure;
    }
  }
}

bool Watcher::is_integral(const Watch& watch) const {
  return watch.kind == WatchKind::Integral || (watch.kind == WatchKind::Mean && script_.averages_over_time());
}

void Watcher::see(const Watch& watch, Memory& memory, double t) {
  const Value now = in_.evaluate(*watch.value);
  std::optional<Value>& seen = memory.value;
  const auto update = [&](double at_first, const auto& f) { seen = elementwise(seen.value_or(at_first), now, f); };
  switch (watch.kind) {
    case WatchKind::At:
      seen = now;
      break;
    case WatchKind::Max:
      update(-kInfinity, greatest);
      break;
    case WatchKind::Min:
      update(kInfinity, least);
      break;
    case WatchKind::Ever:
      update(0, [](double ever, double holds) { return is_true(holds) || ever != 0; });
      break;
    case WatchKind::FirstTime:
      update(kInfinity, [&](double first, double holds) { return is_true(holds) ? std::min(first, t) : first; });
      break;
    case WatchKind::Mean:
      update(0, std::plus<>());
      break;
    case WatchKind::Integral:
      seen = elementwise(now, [](double) { return 0; });
  }
}

void Watcher::look(const Instant& now) {
  const bool is_start = now.t == script_.grid.first().t;
  for_each([&](const Watch& watch, Memory& memory) {
    const bool looks = watch.kind == WatchKind::At         ? !memory.value && watch.time <= now.t + now.slack
                       : watch.kind == WatchKind::Integral ? !memory.value
                       : watch.kind == WatchKind::Mean     ? now.is_date && !is_start && !is_integral(watch)
                                                           : now.is_date || !watch.at_dates;
    if (looks) see(watch, memory, now.t);
  });
}

void Watcher::glance(double t) {
  for_each([&](const Watch& watch, Memory& memory) {
    if (watch.seeks_extreme() && !watch.at_dates) see(watch, memory, t);
  });
}

void Watcher::begin_piece() {
  for_each([&](const Watch& watch, Memory& memory) {
    if (is_integral(watch)) memory.last = in_.evaluate(*watch.value);
  });
}

void Watcher::end_piece(double length) {
  for_each([&](const Watch& watch, Memory& memory) {
    if (!is_integral(watch)) return;
    const Value right = script_.sde ? in_.evaluate(*watch.value) : memory.last;
    const Value sum = memory.value.value_or(0);
    memory.value = tabulate(right, [&](std::size_t i) { return sum[i] + (memory.last[i] + right[i]) / 2 * length; });
  });
}

/// A condition stays as it is within a stretch, and a number has at most one peak there.
void Watcher::see_stretch(const Watch& watch, Memory& memory, double left, double right, double hair) {
  const auto see_at = [&](double t) {
    in_.set_time(t);
    see(watch, memory, left);
  };
  if (watch.value->has(kSwitch) && left > script_.grid.first().t) see_at(left);
  see_at(left + hair);
  if (watch.kind != WatchKind::Max && watch.kind != WatchKind::Min) return;
  see_at(right - hair);
  const double sign = watch.kind == WatchKind::Max ? 1 : -1, nudge = 1e-4 * (right - left);
  for (std::size_t i = 0; i < memory.value.value_or(0).size() && nudge > hair; ++i) {
    const auto height = [&](double t) {
      in_.set_time(t);
      return sign * in_.evaluate(*watch.value)[i];
    };
    if (height(left + nudge) > height(left + hair) && height(right - nudge) > height(right - hair)) {
      see_at(time_of_peak(height, left, right));
    }
  }
}

void Watcher::hold(double from, double to) {
  constexpr double kStretchesInPath = 1024;
  for_each([&](const Watch& watch, Memory& memory) {
    if (is_integral(watch)) {
      memory.value = operate(Operator::Add, memory.value.value_or(0), integrate(script_, in_, *watch.value, from, to));
    } else if (watch.seeks_extreme() && watch.value->has(kTime)) {
      for_each_stretch(script_, in_, *watch.value, from, to, kStretchesInPath,
                       [&](double left, double right, double hair) { see_stretch(watch, memory, left, right, hair); });
    }
  });
}

}  // namespace mcsim::reference
