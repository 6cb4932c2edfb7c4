#include "models/distributions/law.hpp"

#include <utility>

namespace mcsim::distributions {
namespace {

/// An interval with less probability than this counts as empty, since its own far tails would underflow.
constexpr double kLeastMass = 1e-290;
/// If an interval holds less than this share of the tail that it lies in, its probability has lost half its digits to
/// cancellation. The density is constant there to about as many digits, so it is taken as flat.
constexpr double kFlatShare = 0x1p-26;
/// Beyond this many standard deviations, a normal tail is handled through its logarithm.
constexpr double kFarNormal = 30;

/// Holds the standard variable's quantile within an interval, and Flags that say whether the interval is flat or empty.
struct Inside {
  Value value, is_flat, is_empty;
};

/// Emits the tails at a point from law.least to law.most. Unlike law.tails, it accepts the ends, which may be infinite.
Tails tails_within(const ScalarLaw& law, Value s, Value is_below_all) {
  const Value is_above_all = s >= law.most;
  if (is_below_all.is(1)) return {0.0, 1.0};
  if (is_above_all.is(1) && is_below_all.is(0)) return {1.0, 0.0};
  const Tails at = law.tails(s);
  return {select(is_below_all, 0.0, select(is_above_all, 1.0, at.p)),
          select(is_below_all, 1.0, select(is_above_all, 0.0, at.q))};
}

Inside by_tails(const ScalarLaw& law, Tails a, Tails b, Tails at) {
  const Value in_upper_tail = a.q < b.p;
  const Value tail = min(a.q, b.p);
  const Value mass = tail - select(in_upper_tail, b.q, a.p);
  const double least = std::numeric_limits<double>::min();
  return {law.quantile({max(fma(at.p, mass, a.p), least), max(fma(at.q, mass, b.q), least)}), mass <= kFlatShare * tail,
          !(tail >= kLeastMass)};
}

/// Emits the quantile of a standard exponential variable, given that it is at most `width`.
Value exponential_within(Value width, Tails at) {
  if (width.is(kInfinity)) return hazard(at);
  return hazard({at.p * -expm1(-width), fma(at.p, exp(-width), at.q)});
}

/// Emits the quantile of a normal within [a, b], for kFarNormal <= a < b. The logarithm of the tail there is that at a
/// less an exponential variable, and Newton's method finds the point that has it.
Value far_normal_within(Value a, Value b, Tails at) {
  const auto log_tail = [](Value x) { return compute(Op::LogNormCdf, {-x}); };
  const Value start = min(a, 1e100);
  const Value fall = exponential_within(pos(log_tail(start) - log_tail(b)), at);
  const Value target = log_tail(start) - fall;
  Value x = sqrt(fma(start, start, 2.0 * fall));
  for (int turn = 0; turn < 3; ++turn) x = x + (log_tail(x) - target) / (x + 1.0 / x);
  return max(x, a);
}

/// Emits the quantile of the standard variable, given that it is above a and at most b.
Inside standard_within(ir::Builder& builder, const ScalarLaw& law, Value a, Value b, Tails at) {
  const Value is_empty = !((a < law.most) & (b > law.least));
  if (law.base == ScalarLaw::Base::Exponential) {
    const Value start = pos(a);
    return {start + exponential_within(b.is(kInfinity) ? b : b - start, at), b <= start, is_empty};
  }
  // The lower bound of a count has already been lowered by 1. That of any other law includes its own point, which may
  // be an atom at `least`.
  const Tails at_a = tails_within(law, a, law.is_whole ? a < law.least : a <= law.least);
  const Tails at_b = tails_within(law, b, b.is(kInfinity) ? 0.0 : (b < law.least) | equal(b, -kInfinity));
  if (law.base == ScalarLaw::Base::Other) return by_tails(law, at_a, at_b, at);

  const Value is_right = a > kFarNormal;
  const auto far = [&] {
    const Value size = far_normal_within(select(is_right, a, -b), select(is_right, b, -a),
                                         {select(is_right, at.p, at.q), select(is_right, at.q, at.p)});
    return std::vector{select(is_right, size, -size), b <= a};
  };
  const auto near = [&] {
    const Inside inside = by_tails(law, at_a, at_b, at);
    return std::vector{inside.value, inside.is_flat};
  };
  const std::vector<Value> chosen = builder.choose_all(is_right | (b < -kFarNormal), far, near);
  return {chosen[0], chosen[1], is_empty};
}

Value standardised(const ScalarLaw& law, Value bound) {
  const Value has_bound = is_finite(bound);
  return has_bound.is(0) ? bound : select(has_bound, law.from(bound), bound);
}

}  // namespace

Tails tails_at(const ScalarLaw& law, Value x) {
  const Value s = standardised(law, law.is_whole ? floor(x) : x);
  const Tails at = tails_within(law, s, (s < law.least) | equal(s, -kInfinity));
  const Value has_come = x >= law.to(1.0);
  return {select(law.is_constant, has_come, at.p), select(law.is_constant, !has_come, at.q)};
}

Tails tails_before(const ScalarLaw& law, Value x) {
  if (law.is_whole) return tails_at(law, ceil(x) - 1.0);
  const Tails at = tails_at(law, x);
  const Value is_first = select(law.is_constant, x <= law.to(1.0), standardised(law, x) <= law.least);
  return {select(is_first, 0.0, at.p), select(is_first, 1.0, at.q)};
}

ScalarLaw mapped(ScalarLaw law, const Map& outer, const Map& inverse, const Map& log_slope, Value is_constant) {
  law.log_slope = [inverse, log_slope, inner = std::move(law.log_slope)](Value x) {
    return inner(inverse(x)) + log_slope(x);
  };
  law.to = [outer, inner = std::move(law.to)](Value s) { return outer(inner(s)); };
  law.from = [inverse, inner = std::move(law.from)](Value x) { return inner(inverse(x)); };
  if (!is_constant.is(0)) law.is_constant = law.is_constant.is(0) ? is_constant : law.is_constant | is_constant;
  return law;
}

ScalarLaw located(ScalarLaw law, Value loc, Value scale) {
  const auto to = [=](Value s) {
    if (loc.is(0)) return scale.is(1) ? s : scale * s;
    return scale.is(1) ? s + loc : fma(scale, s, loc);
  };
  const auto from = [=](Value x) { return (x - loc) / scale; };
  return mapped(
      std::move(law), to, from, [=](Value) { return -log(scale); }, equal(scale, 0.0));
}

ScalarLaw standard_uniform() {
  return {.least = 0.0,
          .most = 1.0,
          .tails = uniform_tails,
          .quantile = [](Tails at) { return min(at.p, 1 - 0x1p-53); },
          .sample = [](Draws& draws) { return draws.draw({}, ir::Law::Uniform); },
          .log_density = [](Value) { return Value(0.0); }};
}

ScalarLaw standard_normal() {
  const auto tails = [](Value z) { return Tails{compute(Op::NormCdf, {z}), compute(Op::NormCdf, {-z})}; };
  const auto quantile = [](Tails at) {
    const Value z = compute(Op::NormPpf, {min(at.p, at.q)});
    return select(at.p <= at.q, z, -z);
  };
  return {.tails = tails,
          .quantile = quantile,
          .sample = [](Draws& draws) { return draws.draw({}, ir::Law::Normal); },
          .log_density = [](Value z) { return -0.5 * z * z - kLogRootOfTwoPi; },
          .base = ScalarLaw::Base::Normal};
}

ScalarLaw standard_exponential() {
  return {.least = 0.0,
          .tails =
              [](Value x) {
                return Tails{-expm1(-x), exp(-x)};
              },
          .quantile = hazard,
          .sample = [](Draws& draws) { return draws.draw({}, ir::Law::Exponential); },
          .log_density = [](Value x) { return -x; },
          .base = ScalarLaw::Base::Exponential};
}

Truncated truncated_quantile(ir::Builder& builder, const ScalarLaw& law, Value lower, Value upper, Tails at) {
  if (law.is_whole) {
    lower = ceil(lower);
    upper = floor(upper);
  }
  const Value a = standardised(law, law.is_whole ? lower - 1.0 : lower);
  const Inside inside = standard_within(builder, law, a, standardised(law, upper), at);

  const Value width = law.is_whole ? upper - lower + 1.0 : upper - lower;
  const Value flat = law.is_whole ? lower + (ceil(at.p * width) - 1.0) : fma(at.p, width, lower);
  Value value = select(inside.is_flat, flat, law.to(inside.value));
  Value is_empty = inside.is_empty | (inside.is_flat & !((width > 0.0) & (width < kInfinity)));
  if (!law.is_constant.is(0)) {
    const Value constant = law.to(1.0);
    value = select(law.is_constant, constant, value);
    is_empty = select(law.is_constant, (constant < lower) | (constant > upper), is_empty);
  }
  return {clamp(value, lower, upper), is_empty};
}

}  // namespace mcsim::distributions
