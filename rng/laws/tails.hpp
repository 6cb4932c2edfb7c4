// Both tails of a law at a point, and the searches that turn them into quantiles.
#pragma once

#include "rng/laws/stirling.hpp"

namespace mcsim::rng::inline MCSIM_ISA {
namespace laws {

/// P(X <= x) and P(X > x), each accurate where it is small, and x times the density.
struct Tails {
  double lower, upper, slope;
};

MCSIM_INLINE Tails from_lower(double lower, double slope) { return {lower, 1 - lower, slope}; }
MCSIM_INLINE Tails from_log_lower(double log_lower, double slope) { return {exp(log_lower), -expm1(log_lower), slope}; }
MCSIM_INLINE Tails mirrored(Tails tails) { return {tails.upper, tails.lower, tails.slope}; }
MCSIM_INLINE Tails no_tails() { return from_lower(not_a_number(), not_a_number()); }

/// A sum or a continued fraction ends at a change this small, and in any case after kMaxTerms.
inline constexpr double kNegligible = 0x1p-54;
inline constexpr int kMaxTerms = 400;

/// Evaluates b0 + a1 / (b1 + a2 / (b2 + ...)) as a series (Steed's method), for one division a term.
class ContinuedFraction {
 public:
  MCSIM_INLINE ContinuedFraction(double b0, double a1, double b1) : ratio_(1 / b1), change_(a1 * ratio_), value_(b0) {}
  /// Whether to go on.
  MCSIM_INLINE bool add(double a, double b) {
    value_ += change_;
    const double part = a * ratio_;
    ratio_ = 1 / (b + part);
    change_ *= -part * ratio_;
    return abs(change_) > kNegligible * abs(value_);
  }
  MCSIM_INLINE double value() const { return value_; }

 private:
  double ratio_, change_, value_;
};

MCSIM_INLINE bool are_tails(double p, double q) { return p > 0 && q > 0 && p + q < 2; }
MCSIM_INLINE double normal_score(double p, double q) { return p < q ? norm_ppf(p) : -norm_ppf(q); }

/// Halfway between two doubles >= 0 in their order, so that 63 halvings find any of them.
MCSIM_INLINE double between(double low, double high) { return real((bits(low) + bits(high)) / 2); }

/// The x > 0 at which law(x) has the tails p and q; 0 or infinity if it is beyond the normal doubles. Newton's method
/// on the log of the smaller tail against ln x, which is concave for our laws; bisection where that tail underflows.
template <class Law>
MCSIM_INLINE double continuous_quantile(const Law& law, double p, double q, double guess) {
  constexpr double kLeast = 0x1p-1022;
  constexpr double kMost = 0x1.fffffffffffffp1023;
  double low = 0;
  double high = infinity();
  double x = guess > kLeast ? min(guess, kMost) : kLeast;
  for (int turn = 0; turn < 200; ++turn) {
    const Tails at = law(x);
    const double tail = p < q ? at.lower : at.upper;
    if (is_nan(tail)) return tail;
    const double shortfall = p < q ? log(p / tail) : log(tail / q);
    if (abs(shortfall) < 0x1p-50) return x;
    (shortfall > 0 ? low : high) = x;
    if (high == kLeast) return 0;
    if (low == kMost) return infinity();
    const double step = shortfall * (tail / at.slope);
    const double next = min(max(x * exp(step), kLeast), kMost);
    if (abs(step) < 0x1p-51 || (abs(step) < 0x1p-27 && abs(shortfall) < 0x1p-27)) return next;
    if (bits(high) - bits(low) <= 1) return high;
    x = next > low && next < high ? next : min(max(between(low, high), kLeast), kMost);
  }
  return x;
}

/// The least whole k in 0..most with law(k).lower >= p. Starts from the Cornish-Fisher expansion, where `skew` is the
/// third cumulant over the second, then strides away from it and bisects.
template <class Law>
MCSIM_INLINE double count_quantile(const Law& law, double p, double q, double mean, double sd, double skew,
                                   double most) {
  const double z = normal_score(p, q);
  const double guess = round(mean + sd * z + skew * (z * z - 1) / 6);
  double k = guess > 0 ? min(guess, most) : 0;
  double low = -1;  // too small
  double high = most;
  double stride = max(1.0, k * 0x1p-52);
  for (int turn = 0; turn < 200 && k < infinity(); ++turn) {
    bool enough = k >= most;
    if (!enough) {
      const Tails at = law(k);
      enough = p <= q ? at.lower >= p : at.upper <= q;
    }
    (enough ? high : low) = k;
    k += enough ? -stride : stride;
    stride *= turn < 8 ? 2 : 0x1p16;
    if (!(k > low && k < high)) k = floor(low >= 1 && high > 4 * low ? between(low, high) : 0.5 * low + 0.5 * high);
    if (!(k > low && k < high)) break;
  }
  return high;
}

}  // namespace laws

}  // namespace mcsim::rng::inline MCSIM_ISA
