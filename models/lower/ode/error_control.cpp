#include "models/lower/ode/error_control.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <memory>
#include <vector>

#include "models/lower/language/expression.hpp"
#include "models/lower/lowering.hpp"
#include "models/lower/outputs/outputs.hpp"

namespace mcsim {

using ir::Value;

namespace {

constexpr double kDefaultTolerance = 1e-8, kLeastTolerance = 1e-12, kMostTolerance = 1e-2;
/// A level asks for no less than this, which is about what rounding leaves.
constexpr double kTightest = 1e-14;
constexpr double kClippedShare = 1e-12;
/// An unknown below this size counts as 0, so that a decay ends before it underflows.
constexpr double kVanished = 1e-250;
/// The last term of the interpolant may be this many times the tolerance. Its own error is then within it.
constexpr double kMostBend = 2000;

/// A level divides the tolerance by 2^5, which halves the steps of a method of order 5.
double tolerance_of_level(double asked, int refinement) {
  const double square = static_cast<double>(refinement) * refinement;
  return std::max(asked / (square * square * refinement), kTightest);
}

double solver_tolerance(Lowering& lowering) {
  const std::optional<Expr>& given = lowering.model.run.tolerance;
  const double tolerance = given ? constant_number(*given, lowering, "tolerance") : kDefaultTolerance;
  if (tolerance >= kLeastTolerance && tolerance <= kMostTolerance) return tolerance;
  throw InputError(given.value().at, fmt::format("tolerance lies from {} to {}, and this is {}", kLeastTolerance,
                                                 kMostTolerance, tolerance));
}

}  // namespace

ErrorControl::ErrorControl(Lowering& lowering, const RateEquations& equations, const Cells& y)
    : lowering_(lowering),
      builder_(lowering.builder),
      equations_(equations),
      peaks_(y.like()),
      ratios_(y.like()),
      least_scale_(builder_.variable()),
      clipped_share_(lowering.started_at(0)),
      rounding_share_(lowering.started_at(0)) {
  const double asked = solver_tolerance(lowering);
  asked_ = builder_.parameter(asked);
  tolerance_ = builder_.parameter(tolerance_of_level(asked, lowering.options.refinement));
  builder_.in_path(builder_.program().init, [&] {
    // An unknown that starts at 0 has no scale yet. It takes the least of the others' starts, or 1 if that is less.
    equations.read_state(y);
    const Value per_scale = y.greatest([&](Value i) {
      const Value size = abs(y[i]);
      return select(size > 0, 1 / max(size, 1e-100), 0);
    });
    builder_.set(least_scale_, 1 / max(per_scale, 1));
    peaks_.fill([](Value) { return 0; });
  });
}

Value ErrorControl::scale_of(Value i) const {
  const Value peak = peaks_[i];
  return max(peak, builder_.get(least_scale_));
}

void ErrorControl::drop_vanished(const Cells& y) const {
  y.fill([&](Value i) {
    const Value own = y[i];
    return select(abs(own) < kVanished, 0, own);
  });
}

void ErrorControl::clip(const Cells& y) const {
  const Value share = -builder_.get(clipped_share_);
  y.fill([&](Value i) {
    const Value own = y[i];
    const Value is_barely_below = own > share * scale_of(i);
    return select(is_barely_below, pos(own), own);
  });
}

void ErrorControl::allow_for_rounding() const {
  constexpr double kLeast = 0x1p-76, kGrowth = 0x1p10, kMost = 0x1p-46;
  builder_.set(rounding_share_, min(max(builder_.get(rounding_share_) * kGrowth, kLeast), kMost));
}

Value ErrorControl::ratio(const Cells& y, const Linearisation& at_start, const StepOutcome& step,
                          const Interpolant* curve) const {
  const Value largest = y.greatest([&](Value i) { return scale_of(i); });
  const Value rounding = largest * builder_.get(rounding_share_), clipped_share = builder_.get(clipped_share_);
  const Value floor_share = tolerance_ * tolerance_ * tolerance_, loose_tolerance = sqrt(sqrt(tolerance_));
  const Value worst = ratios_.greatest([&](Value i) {
    const Value start = y[i];
    const Value end = start + step.change[i];
    const Value size = max(abs(start), abs(end)), old_peak = peaks_[i];
    peaks_.set(i, max(old_peak, abs(start)));
    // An unknown that rises from 0, as t^k does, needs a floor for its error. One that has sunk below its floor is
    // still followed roughly, so that it keeps its sign and can come back.
    const Value scale = scale_of(i), floor = scale * floor_share;
    const Value own_floor =
        select(old_peak > floor, min(floor, fma(size, loose_tolerance, kVanished * 0x1p-40)), floor);
    const Value allowed = fma(size, tolerance_, own_floor) + fma(scale, clipped_share, rounding);
    Value error = abs(step.error[i]);
    if (curve != nullptr) error = max(error, abs(curve->bends.back()[i]) * (1 / kMostBend));
    ratios_.set(i, error / allowed);
    return ratios_[i];
  });
  if (at_start.traits.has_roots) {
    const Value share = builder_.get(clipped_share_);
    builder_.set(clipped_share_, select(is_nan(worst), min(kClippedShare, tolerance_), share));
  }
  return select(is_nan(worst), HUGE_VAL, worst);
}

Value ErrorControl::is_negligible(const StepOutcome& step) const {
  const Value worst = peaks_.greatest([&](Value i) {
    const Value error = abs(step.error[i]);
    return error / scale_of(i);
  });
  return worst <= asked_;
}

void ErrorControl::fail_if(Value flag, std::string_view why, Value t, const Cells& y,
                           const Linearisation& at_start) const {
  const auto cases = std::make_shared<std::vector<ir::Origin>>();
  for (const RateEquations::Part& part : equations_.parts()) {
    const Definition& state = lowering_.model.state[part.state];
    for (int i = 0; i < part.shape.size(); ++i) {
      cases->push_back({state.at, fmt::format("the ode solver cannot meet its tolerance for '{}': {}",
                                              element_name(state.name, part.shape, i), why)});
    }
  }
  builder_.branch(flag, [&] {
    // A rate with no value is the likeliest cause, since its NaN spreads to the errors of the others.
    const Cells found(builder_, 4, true);
    found.fill([](Value) { return -1; });
    y.for_each([&](Value i) {
      const Value rate = at_start.rates[i], ratio = ratios_[i], value = y[i];
      const Value blame = select(is_finite(rate), select(ratio < 1e300, ratio, 1e300), HUGE_VAL);
      const Value is_worst = blame > found[0];
      for (int k = 0; const Value kept : {blame, i, value, rate}) {
        found.set(k, select(is_worst, kept, found[k]));
        ++k;
      }
    });
    const Value which = safe_index(found[1], y.size());
    builder_.fail_if(1, cases, which, {{"t", t}, {"value", found[2]}, {"rate", found[3]}});
  });
}

}  // namespace mcsim
