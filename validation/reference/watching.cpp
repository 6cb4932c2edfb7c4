#include "validation/reference/watching.hpp"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <functional>
#include <numeric>
#include <optional>
#include <vector>

#include "validation/reference/quadrature.hpp"
#include "validation/reference/switches.hpp"

namespace mcsim::reference {
namespace {

using WatchKind = Watch::Kind;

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
  const auto at = [&](double t) {
    in.slots[kTimeSlot] = t;
    return in.evaluate(integrand);
  };
  Value sum;
  for_each_stretch(script, in, integrand, from, to, kStretchesInPath, [&](double left, double right, double hair) {
    const Value part = script.jitter != 0
                           ? by_fixed_rule(in, integrand, left, right)
                           : adaptive_simpson(at, left, right, hair, 1e-12 * (to - from) / (right - left));
    sum = operate(Operator::Add, sum, part);
  });
  return sum;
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
  see_peaks(watch, memory, left, right, hair, [&](double t) { in_.set_time(t); });
}

void Watcher::see_peaks(const Watch& watch, Memory& memory, double left, double right, double hair,
                        const Stand& stand) {
  const double sign = watch.kind == WatchKind::Max ? 1 : -1;
  for (std::size_t i = 0; i < memory.value.value_or(0).size(); ++i) {
    const auto height = [&](double t) {
      stand(t);
      return sign * in_.evaluate(*watch.value)[i];
    };
    if (const std::optional<double> peak = time_of_peak(height, left, right, hair)) {
      stand(*peak);
      see(watch, memory, *peak);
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

/// Each element that has turned true by the stretch's end is seen at its own time, which bisection finds.
void Watcher::see_first_times(const Watch& watch, Memory& memory, double left, double right, const Stand& stand) {
  const auto holds = [&](double t) {
    stand(t);
    return in_.evaluate(*watch.value);
  };
  const Value at_end = holds(right), seen = memory.value.value_or(kInfinity);
  memory.value = tabulate(at_end, [&](std::size_t i) {
    if (seen[i] < kInfinity || !is_true(at_end[i])) return seen[i];
    double before = left, after = right;
    for (int halving = 0; halving < 50; ++halving) {
      const double middle = std::midpoint(before, after);
      (is_true(holds(middle)[i]) ? after : before) = middle;
    }
    return after;
  });
}

void Watcher::sweep(const Watch& watch, Memory& memory, double from, double to, const Stand& stand) {
  if (is_integral(watch)) {
    const auto integrand = [&](double t) {
      stand(t);
      return in_.evaluate(*watch.value);
    };
    memory.value = operate(Operator::Add, memory.value.value_or(0), adaptive_simpson(integrand, from, to, 0, 1e-9));
    return;
  }
  const bool is_condition = watch.kind == WatchKind::Ever || watch.kind == WatchKind::FirstTime;
  const int stretches = is_condition ? looks_ : (looks_ + 3) / 4;
  stand(from);
  see(watch, memory, from);
  for (int i = 0; i < stretches; ++i) {
    const double left = std::lerp(from, to, 1.0 * i / stretches), right = std::lerp(from, to, (i + 1.0) / stretches);
    if (watch.kind == WatchKind::FirstTime) see_first_times(watch, memory, left, right, stand);
    if (!is_condition) see_peaks(watch, memory, left, right, 0, stand);
    stand(right);
    see(watch, memory, right);
  }
}

/// Whenever it reads its value, the watches within it are brought to that time. They are left as they were.
void Watcher::follow_one(std::size_t index, double from, double to, const Stand& stand) {
  const Watch& watch = script_.watches[index];
  Memory& memory = in_.memories[index];
  if (memory.failure || !(is_integral(watch) || (watch.seeks_extreme() && !watch.at_dates))) return;
  std::vector<std::pair<int, Memory>> inner;
  for (const int id : watch.inner) inner.emplace(inner.begin(), id, in_.memories[id]);
  const auto rewind = [&] {
    for (const auto& [id, before] : inner) in_.memories[id] = before;
  };
  try {
    sweep(watch, memory, from, to, [&](double t) {
      rewind();
      for (const auto& other : inner) follow_one(other.first, from, t, stand);
      stand(t);
    });
  } catch (const PathFailure& failure) {
    memory.failure = failure;
  }
  rewind();
}

void Watcher::follow(double from, double to, int looks, const Stand& stand) {
  looks_ = looks;
  for (std::size_t i = script_.watches.size(); i-- > 0;) follow_one(i, from, to, stand);
}

}  // namespace mcsim::reference
