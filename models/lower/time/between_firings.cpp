#include "models/lower/time/between_firings.hpp"

#include "models/lower/lowering.hpp"
#include "models/lower/time/switches.hpp"

namespace mcsim {

using ir::Value;

namespace {

/// Cuts an interval into stretches over which a gauge is smooth, and has at most one peak.
class Stretches {
 public:
  Stretches(const Gauge& gauge, const Watcher& watcher, const Clock& interval)
      : gauge_(gauge),
        watcher_(watcher),
        interval_(interval),
        lowering_(watcher.lowering()),
        builder_(lowering_.builder) {}

  ir::Builder& builder() const { return builder_; }

  Tensor value_at(Value time) const {
    return gauge_(watcher_.at(std::make_shared<Clock>(clock_at(time)))).stored(builder_);
  }

  /// Emits body(from, to) for each stretch. A time that is `hair` inside it is on its own side of any switch.
  /// Where the gauge is curved, the path has at least `least_in_path` of them.
  void for_each(double least_in_path, const std::function<void(Value from, Value to, Value hair)>& body) const {
    constexpr double kPace = 0.25;
    const Timeline& timeline = *lowering_.timeline;
    const Value start = builder_.parameter(timeline.start());
    const Value end = interval_.t() + interval_.dt();
    const Value span = (timeline.end() ? builder_.parameter(*timeline.end()) : end) - start;
    const Value hair = 0x1p-46 * (abs(start) + span);
    const ir::Variable now = builder_.variable();
    builder_.set(now, interval_.t());
    builder_.loop(ir::kMaxCount, [&](Value turn, ir::Label stretches) {
      const Value from = builder_.get(now);
      builder_.branch(!(from < end), [&] { builder_.leave(stretches); });
      lowering_.work.charge(turn > 0, watcher_.at(std::make_shared<Clock>(interval_)));
      const auto read = [&](const auto& clock) { return std::vector{gauge_(watcher_.at(clock))}; };
      const NextSwitch next = next_switch(builder_, read, clock_at(from + hair), {}, kPace, true);
      // Newton's step may pass a switch of the solver's curve. One that falls a little short closes in on it.
      const Value share = lowering_.uses_solver ? 0.9 : 1;
      const Value wait = next.is_curved ? min(share * next.wait, span / least_in_path) : next.wait;
      const Value to = min(from + hair + wait, end);
      body(from, to, min(hair, (to - from) / 2));
      builder_.set(now, to);
    });
  }

 private:
  Clock clock_at(Value time) const {
    Clock clock = interval_;
    clock.t = [time] { return time; };
    return clock;
  }

  const Gauge& gauge_;
  const Watcher& watcher_;
  const Clock& interval_;
  Lowering& lowering_;
  ir::Builder& builder_;
};

/// Halves [low, high] again and again, keeping the lower half where keeps_lower(middle, width) says so. Gives the end.
Value bisect(ir::Builder& builder, Value low, Value high, const std::function<Value(Value, Value)>& keeps_lower) {
  constexpr int kHalvings = 44;
  const ir::Variable from = builder.variable(), to = builder.variable();
  builder.set(from, low);
  builder.set(to, high);
  builder.loop(kHalvings, [&](Value, ir::Label) {
    const Value a = builder.get(from), b = builder.get(to);
    const Value middle = (a + b) / 2;
    const Value is_lower = keeps_lower(middle, b - a);
    builder.set(from, select(is_lower, a, middle));
    builder.set(to, select(is_lower, middle, b));
  });
  return builder.get(to);
}

}  // namespace

// This is Gauss and Legendre's rule with three nodes, on each stretch.
Tensor integral_between_firings(const Gauge& integrand, const Watcher& watcher, const Clock& interval) {
  constexpr double kNode = 0.3872983346207417;  // This is sqrt(15) / 10.
  const Stretches stretches(integrand, watcher, interval);
  ir::Builder& builder = stretches.builder();
  Place sum;
  ir::Block loop = builder.capture([&] {
    stretches.for_each(256, [&](Value from, Value to, Value) {
      for (const double offset : {0.0, -kNode, kNode}) {
        const Tensor x = stretches.value_at(fma(0.5 + offset, to - from, from));
        if (offset == 0) sum = Place(builder, x.shape());
        sum.write(elementwise(builder, {x, (offset == 0 ? 8.0 / 18 : 5.0 / 18) * (to - from), sum.read()},
                              [](const auto& v) { return fma(v[0], v[1], v[2]); }));
      }
    });
  });
  sum.write(Value(0));
  builder.append(std::move(loop));
  return sum.read();
}

void find_peaks_between_firings(const Gauge& gauge, const Watcher& watcher, const Clock& interval,
                                const PeakHandler& handler) {
  const Stretches stretches(gauge, watcher, interval);
  ir::Builder& builder = stretches.builder();
  stretches.for_each(32, [&](Value from, Value to, Value hair) {
    const Value first = from + hair, middle = (from + to) / 2, last = to - hair;
    const std::array samples = {stretches.value_at(first), stretches.value_at(middle), stretches.value_at(last)};
    const Shape shape = samples[0].shape();
    const auto search = [&](Value row, Value column) {
      const auto element_at = [&](Value time) { return stretches.value_at(time).at(row, column); };
      const Value a = samples[0].at(row, column), m = samples[1].at(row, column), b = samples[2].at(row, column);
      const Value level = handler.level(row, column);
      const Value highest = max(max(a, m), b);
      const Value highest_at = select(a >= highest, first, select(b >= highest, last, middle));
      // The parabola through the samples tells whether a peak that matters may lie between them.
      const Value bend = 2 * m - a - b;
      const std::vector<Value> peak =
          builder.choose_all((abs(b - a) < 3 * bend) & (highest + bend > level),
                             [&] {
                               const Value time = bisect(builder, first, last, [&](Value centre, Value width) {
                                 const Value before = element_at(centre - width / 64);
                                 return before > element_at(centre + width / 64);
                               });
                               const Value value = element_at(time);
                               return std::vector{max(value, highest), select(value > highest, time, highest_at)};
                             },
                             [&] {
                               return std::vector{highest, highest_at};
                             });
      builder.branch(peak[0] > level, [&] {
        handler.on_peak(row, column, peak[0], [&] {
          const auto has_passed = [&](Value time, Value) { return element_at(time) > level; };
          return select(a > level, from, bisect(builder, first, peak[1], has_passed));
        });
      });
    };
    // Each search holds several copies of the gauge, so elements take turns in a loop.
    if (shape.size() == 1) return search(0.0, 0.0);
    builder.loop(shape.rows, [&](Value row, ir::Label) {
      builder.loop(shape.columns, [&](Value column, ir::Label) { search(row, column); });
    });
  });
}

}  // namespace mcsim
