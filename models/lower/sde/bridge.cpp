#include "models/lower/sde/bridge.hpp"

#include <utility>

#include "models/lower/lowering.hpp"
#include "models/lower/time/switches.hpp"

namespace mcsim {

using ir::Value;

namespace {

/// Emits the peak of a bridge from a to b, given a standard exponential (Glasserman, "Monte Carlo Methods in Financial
/// Engineering", section 6.4).
Value peak_between(Value a, Value b, Value variance, Value exponential) {
  const Value reach = 2 * variance * exponential;
  return select(reach > 0, (a + b + sqrt(fma(b - a, b - a, reach))) / 2, max(a, b));
}

}  // namespace

// The slope along each factor is a difference quotient, which any expression has.
GaugeBridge::GaugeBridge(const SdeSystem& system, const Gauge& gauge, const Context& start, bool keeps_slopes)
    : system_(&system) {
  Lowering& lowering = system.lowering();
  ir::Builder& builder = lowering.builder;
  without_failures(builder, [&] {
    const Tensor value = gauge(start);
    const Shape shape = value.shape();
    const Place steepest(builder, shape);
    for (Place* place : {&start_, &variance_rate_, &direction_}) *place = Place(builder, shape);
    start_.write(value);
    for (const Place* place : {&steepest, &std::as_const(variance_rate_), &std::as_const(direction_)}) {
      place->write(Value(0));
    }
    follows_halves_ = lowering.options.is_coarser_of_pair && !lowering.plan.has_several_bridges && shape.size() == 1;
    keeps_slopes = keeps_slopes || follows_halves_;
    if (keeps_slopes) (slopes_ = Place(builder, Shape::vector(system.factors()))).write(Value(0));

    const Value nudge = 0x1p-16 * sqrt(lowering.grid->regular_step());
    system.for_each_factor([&](Value k) {
      const Field nudged = system.added(system.state(), system.diffusion(), system.unit_increments(k, nudge), {});
      const Tensor moved = gauge(system.seeing(nudged, start)).stored(builder);
      for_each_element(builder, shape, [&](Value row, Value column) {
        const Value quotient = (moved.at(row, column) - start_.at(row, column)) / nudge;
        const Value slope = select(is_finite(quotient), quotient, 0);
        variance_rate_.set(row, column, fma(slope, slope, variance_rate_.at(row, column)));
        // Rounding must not decide between factors that are equally steep.
        const Value leads = abs(slope) > 1.001 * steepest.at(row, column);
        direction_.set(row, column, select(leads, 2 * k + (slope < 0), direction_.at(row, column)));
        steepest.set(row, column, max(abs(slope), steepest.at(row, column)));
        if (keeps_slopes) slopes_.set(0.0, k, slope);
      });
    });
  });
}

// Where an event has ended the piece, or held the path at a wall, the path went no further that way than its ends.
GaugeBridge::Element GaugeBridge::element(Value row, Value column, Value end) const {
  const Value direction = direction_.at(row, column);
  const Value variance = variance_rate_.at(row, column) * system_->dt();
  return {start_.at(row, column), end, select(equal(direction, system_->barred_direction()), 0, variance), direction};
}

Value GaugeBridge::draw(const char* name, ir::Law law, const Element& bridge) const {
  Lowering& lowering = system_->lowering();
  const Value visit = fma(lowering.piece->number(), 2.0 * system_->factors(), bridge.direction);
  return lowering.sites.draw_at(name, law, lowering.builder.step_index(), safe_index(visit, ir::kMaxCount));
}

// The finer grid of a pair knows the Brownian paths at the middle of this step. The higher of the peaks of the two
// halves has the law of the whole's, and with that grid's draws it is nearly that grid's peak (Giles, 2008).
Value GaugeBridge::peak_of_halves(const Element& bridge) const {
  Lowering& lowering = system_->lowering();
  ir::Builder& builder = lowering.builder;
  const Tensor normals = system_->splitting_normals();
  const Value bulge = fold(builder, system_->factors(), false, 0.0,
                           [&](Value sum, Value k) { return fma(slopes_.at(0.0, k), normals[k], sum); });
  const Value middle = (bridge.start + bridge.end + select(bridge.variance > 0, bulge * sqrt(system_->dt()), 0)) / 2;
  const auto exponential = [&](int half) {
    const Value step = whole_add(whole_multiply(builder.step_index(), 2), half);
    return lowering.sites.draw_at("bridge.peak", ir::Law::Exponential, step,
                                  safe_index(bridge.direction, ir::kMaxCount));
  };
  const Value first = peak_between(bridge.start, middle, bridge.variance / 2, exponential(0));
  return max(first, peak_between(middle, bridge.end, bridge.variance / 2, exponential(1)));
}

// A bridge passes a level that is above both ends with the chance exp(-2 (level - a) (level - b) / variance).
void GaugeBridge::if_above(const Element& bridge, Value level, const std::function<void(Value peak)>& then) const {
  constexpr double kHopeless = 40;
  ir::Builder& builder = system_->lowering().builder;
  const Value a = bridge.start, b = bridge.end;
  if (system_->factors() == 0) return builder.branch(max(a, b) > level, [&] { then(max(a, b)); });
  builder.branch(2 * pos(level - a) * pos(level - b) <= kHopeless * bridge.variance, [&] {
    const auto own = [&] {
      const char* site = follows_halves_ ? "bridge.piece" : "bridge.peak";
      return peak_between(a, b, bridge.variance, draw(site, ir::Law::Exponential, bridge));
    };
    const Lowering& lowering = system_->lowering();
    const auto is_whole_step = [&] {
      const Value length = lowering.grid->dt(builder.step_index());
      return equal(lowering.piece->number(), 0) & (system_->dt() >= length - lowering.grid->slack());
    };
    const Value peak = follows_halves_ ? builder.choose(
                                             is_whole_step(), [&] { return peak_of_halves(bridge); }, own)
                                       : own();
    builder.branch(peak > level, [&] { then(peak); });
  });
}

// With a and b the distances of the ends from the level, share / (1 - share) is inverse Gaussian with the mean a / b
// and the shape a^2 / variance. This is the sampler of Michael, Schucany and Haas (1976), with no division by a or b.
Value GaugeBridge::share_at_passage(const Element& bridge, Value level) const {
  const Value a = pos(level - bridge.start), b = abs(bridge.end - level);
  if (system_->factors() == 0) return select(a > 0, a / (a + b), 0);
  const Value z = draw("bridge.time", ir::Law::Normal, bridge);
  const Value spread = z * z * bridge.variance / 2;
  const Value m = a * b + spread + sqrt(spread * (2 * a * b + spread));
  const Value is_early = draw("bridge.side", ir::Law::Uniform, bridge) * (m + a * b) <= m;
  return select(a > 0, select(is_early, a * a / (a * a + m), m / (m + b * b)), 0);
}

Tensor GaugeBridge::factors_to_raise_by(Value rise) const {
  ir::Builder& builder = system_->lowering().builder;
  const Value rate = variance_rate_.at(0.0, 0.0);
  const Value scale = select(rate > 0, rise / rate, 0);
  return elementwise(builder, {slopes_.read()}, [scale](const auto& x) { return x[0] * scale; }).stored(builder);
}

}  // namespace mcsim
