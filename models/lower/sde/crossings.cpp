#include "models/lower/sde/crossings.hpp"

#include "models/lower/lowering.hpp"
#include "models/lower/time/switches.hpp"

namespace mcsim {

using ir::Value;

namespace {

constexpr double kLeastOvershoot = 1e-9;
constexpr double kOnWall = 1e-6;

}  // namespace

Crossings::Crossings(const SdeSystem& system, const Events& events)
    : system_(system),
      events_(events),
      lowering_(system.lowering()),
      builder_(lowering_.builder),
      overshoot_(builder_.variable()) {
  for (const Events::Watched& event : events.watched()) {
    boundaries_.push_back({&event, builder_.variable(ir::Type::Flag)});
  }
}

void Crossings::begin_step() const {
  builder_.set(overshoot_, kLeastOvershoot);
  for (const Boundary& boundary : boundaries_) builder_.set(boundary.is_wall, 0);
}

Gauge Crossings::gauge_of(const Boundary& boundary) const {
  return [this, condition = boundary.event->condition](const Context& context) {
    return margin_of(*condition, system_.flowing(), context);
  };
}

void Crossings::measure() {
  const Context start = lowering_.on_path("events", lowering_.piece->clock(0));
  for (Boundary& boundary : boundaries_) boundary.bridge.emplace(system_, gauge_of(boundary), start, true);
}

Value Crossings::margin_at_end(const Boundary& boundary, const Field& state) const {
  const Context end = system_.seeing(state, lowering_.on_path("events", lowering_.piece->clock(1)));
  Value margin;
  without_failures(builder_, [&] { margin = gauge_of(boundary)(end).scalar(); });
  return margin;
}

Field Crossings::moved_by(const Field& state, const Tensor& factors) const {
  return system_.added(state, system_.diffusion(), system_.increments(factors, 1), {});
}

// The state at a crossing lies on the chord, moved along the noise onto the boundary. Where the boundary is curved,
// that may fall short, and then the next piece starts so near it that it gets there.
Value Crossings::move_to(const Field& next, const Place& walk) const {
  const ir::Variable share = builder_.variable(), direction = builder_.variable();
  const Place shift(builder_, walk.shape());
  builder_.set(share, 2);
  builder_.set(direction, -1);
  shift.write(Value(0));
  system_.bar_direction(-1);
  Value any_fired = 0;
  for (const Boundary& boundary : boundaries_) any_fired = any_fired | builder_.get(boundary.event->fired);
  const Value overshoot = select(any_fired, kLeastOvershoot, builder_.get(overshoot_));

  for (const Boundary& boundary : boundaries_) {
    const GaugeBridge& bridge = boundary.bridge.value();
    const GaugeBridge::Element margin = bridge.element(0.0, 0.0, margin_at_end(boundary, next));
    const Value range = abs(margin.start) + abs(margin.end) + sqrt(margin.variance);
    if (boundary.event->moves_own_state) {
      const Value is_on_it = (margin.start <= 0) & (margin.start >= -kOnWall * range);
      builder_.set(boundary.is_wall, builder_.get(boundary.is_wall) | (builder_.get(boundary.event->fired) & is_on_it));
    }
    builder_.set(boundary.event->fired, 0);
    const Value level = overshoot * range;
    builder_.branch(!(builder_.get(boundary.event->held) | builder_.get(boundary.is_wall)), [&] {
      bridge.if_above(margin, level, [&](Value) {
        const Value own = bridge.share_at_passage(margin, level);
        builder_.branch(own < builder_.get(share), [&] {
          builder_.set(share, own);
          builder_.set(direction, margin.direction);
          shift.write(bridge.factors_to_raise_by(level - fma(own, margin.end - margin.start, margin.start)));
        });
      });
    });
  }

  const Value part = builder_.get(share);
  const Value is_cut = part <= 1;
  // A cut that rounding keeps from firing its event aims further the next time.
  builder_.set(overshoot_, select(is_cut, 8 * overshoot, kLeastOvershoot));
  builder_.branch(
      is_cut,
      [&] {
        const Field start = system_.state();
        system_.set_state(moved_by(system_.plus(start, part, system_.plus(next, -1, start)), shift.read()));
        walk.write(elementwise(builder_, {walk.read(), shift.read()},
                               [part](const auto& x) { return fma(part, x[0], x[1]); }));
        lowering_.piece->set_length(part * system_.dt());
      },
      [&] { system_.set_state(next); });
  for (const Boundary& boundary : boundaries_) {
    if (boundary.event->moves_own_state) builder_.branch(builder_.get(boundary.is_wall), [&] { reflect(boundary); });
  }
  builder_.branch(is_cut, [&] { system_.bar_direction(builder_.get(direction)); });
  return is_cut;
}

// This is Skorokhod's reflection: the piece's end is pushed back by as much as the path went past the wall, in the
// direction in which the event pushes.
void Crossings::reflect(const Boundary& boundary) const {
  const GaugeBridge& bridge = boundary.bridge.value();
  const Field end = system_.copied(system_.state());
  const GaugeBridge::Element margin = bridge.element(0.0, 0.0, margin_at_end(boundary, end));
  bridge.if_above(margin, 0, [&](Value peak) {
    const Field furthest = system_.copied(moved_by(end, bridge.factors_to_raise_by(peak - margin.end)));
    system_.set_state(furthest);
    events_.run(*boundary.event, lowering_.piece->clock(1));
    const Field after = system_.state();
    const Value pushed = peak - margin_at_end(boundary, after);
    system_.set_state(system_.plus(end, select(pushed > peak, peak / pushed, 1), system_.plus(after, -1, furthest)));
    builder_.set(boundary.event->fired, 1);
    system_.bar_direction(margin.direction);
  });
}

}  // namespace mcsim
