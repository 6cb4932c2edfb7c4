// A law of one number is an increasing map of a standard variable. Truncation is written once, on top of that.
#pragma once

#include <functional>
#include <limits>

#include "models/distributions/distributions.hpp"

namespace mcsim::distributions {

using ir::Op;
using ir::Value;

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();
inline constexpr double kPi = 3.141592653589793;

/// Holds P(X <= x) and P(X > x). Each is accurate where it is small.
struct Tails {
  Value p, q;
};

using Map = std::function<Value(Value)>;

inline Value flat_slope(Value /*x*/) { return 0.0; }

/// The members emit code only when they are called, so a plain draw pays for no quantile.
struct ScalarLaw {
  /// Normals and exponentials are truncated in log space, where no tail underflows.
  enum class Base { Other, Normal, Exponential };

  // These describe the standard variable.
  Value least = -kInfinity;
  Value most = kInfinity;
  std::function<Tails(Value)> tails;  ///< It takes a finite point from `least` to below `most`.
  std::function<Value(Tails)> quantile;
  std::function<Value(Draws&)> sample;  ///< If it is empty, a draw is the quantile of one uniform.
  Map log_density;                      ///< It takes a finite point from `least` to `most`.
  Base base = Base::Other;

  // These map the standard variable s to the law itself. For any finite x, to(s) <= x exactly if s <= from(x).
  Map to = std::identity();
  Map from = std::identity();
  Map log_slope = flat_slope;  ///< This is the logarithm of the slope of `from`.
  Value is_constant = 0.0;     ///< Where this Flag is 1, `to` is constant and `from` means nothing.
  bool is_whole = false;
};

/// Returns the law of outer(X), for an increasing `outer` with this inverse, and the logarithm of its slope.
ScalarLaw mapped(ScalarLaw law, const Map& outer, const Map& inverse, const Map& log_slope = flat_slope,
                 Value is_constant = 0.0);
/// Returns the law of loc + scale * X, for scale >= 0. A literal loc of 0 or scale of 1 costs no operation.
ScalarLaw located(ScalarLaw law, Value loc, Value scale);

ScalarLaw standard_uniform();
ScalarLaw standard_normal();
ScalarLaw standard_exponential();

/// Emits -ln q as ln(1 + p/q), which is accurate in both tails.
inline Value hazard(Tails at) { return compute(Op::Log1p, {at.p / at.q}); }
inline Tails uniform_tails(Value u) { return {u, 1.0 - u}; }
inline Value expm1(Value x) { return compute(Op::Expm1, {x}); }
inline Value log1p(Value x) { return compute(Op::Log1p, {x}); }
inline Value log_gamma(Value x) { return compute(Op::Lgamma, {x}); }
/// Emits the logarithm of x^power, which is 0 for 0^0.
inline Value log_power(Value x, Value power) { return select(equal(power, 0.0), 0.0, power * log(x)); }
inline Value ceil(Value x) { return compute(Op::Ceil, {x}); }
inline Value clamp(Value x, Value least, Value most) { return min(max(x, least), most); }

/// These emit the tails of the law itself: at any x that is not a NaN, and just before it.
Tails tails_at(const ScalarLaw& law, Value x);
Tails tails_before(const ScalarLaw& law, Value x);

struct Truncated {
  Value value;
  Value is_empty;  ///< This Flag is 1 if the interval's probability is too small for a double.
};

/// Emits the quantile of the law, given that it lies in [lower, upper]. A bound that is left out is a literal infinity.
Truncated truncated_quantile(ir::Builder& builder, const ScalarLaw& law, Value lower, Value upper, Tails at);

}  // namespace mcsim::distributions
