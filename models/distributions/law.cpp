#include "models/distributions/law.hpp"

#include <utility>

namespace mcsim::distributions {
namespace {

/// An interval with less probability counts as empty: its own far tails would underflow.
constexpr double kLeastMass = 1e-290;
/// An interval that holds less than this share of the tail it lies in has lost half its digits to cancellation. Its
/// density is constant to about as many, so it is taken as flat.
constexpr double kFlatShare = 0x1p-26;
/// From here on a normal tail is handled by its log.
constexpr double kFarNormal = 30;

/// The standard variable's quantile within an interval, and two Flags.
struct Inside {
  Value value, is_flat, is_empty;
};

/// For a point from law.least to law.most, which may be infinite.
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

/// The quantile of a standard exponential, given that it is at most `width`.
Value exponential_within(Value width, Tails at) {
  if (width.is(kInfinity)) return hazard(at);
  return hazard({at.p * -expm1(-width), fma(at.p, exp(-width), at.q)});
}

/// For kFarNormal <= a < b. The log of the tail falls by an exponential amount from a; Newton's method finds where.
Value far_normal_within(Value a, Value b, Tails at) {
  const auto log_tail = [](Value x) { return compute(Op::LogNormCdf, {-x}); };
  const Value start = min(a, 1e100);
  const Value fall = exponential_within(pos(log_tail(start) - log_tail(b)), at);
  const Value target = log_tail(start) - fall;
  Value x = sqrt(fma(start, start, 2.0 * fall));
  for (int turn = 0; turn < 3; ++turn) x = x + (log_tail(x) - target) / (x + 1.0 / x);
  return max(x, a);
}

/// The standard variable above a and at most b.
Inside standard_within(ir::Builder& builder, const ScalarLaw& law, Value a, Value b, Tails at) {
  const Value is_empty = !((a < law.most) & (b > law.least));
  if (law.base == ScalarLaw::Base::Exponential) {
    const Value start = pos(a);
    return {start + exponential_within(b.is(kInfinity) ? b : b - start, at), b <= start, is_empty};
  }
  // A count's bound has already moved down by 1. Any other includes its own point, which may be an atom at `least`.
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

ScalarLaw mapped(ScalarLaw law, const Map& outer, const Map& inverse, Value is_constant) {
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
  return mapped(std::move(law), to, from, equal(scale, 0.0));
}

ScalarLaw standard_uniform() {
  return {.least = 0.0,
          .most = 1.0,
          .tails = uniform_tails,
          .quantile = [](Tails at) { return min(at.p, 1 - 0x1p-53); },
          .sample = [](Draws& draws) { return draws.draw({}, ir::Law::Uniform); }};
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
          .base = ScalarLaw::Base::Normal};
}

ScalarLaw standard_exponential() {
  return {.least = 0.0,
          .quantile = hazard,
          .sample = [](Draws& draws) { return draws.draw({}, ir::Law::Exponential); },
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
