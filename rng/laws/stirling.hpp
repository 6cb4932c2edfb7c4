// The pieces of Stirling's formula. Built from them, a Poisson, gamma or beta density has no large terms that cancel
// (Loader, "Fast and accurate computation of binomial probabilities", 2000).
#pragma once

#include "rng/arithmetic.hpp"
#include "rng/math.hpp"

namespace mcsim::rng::inline MCSIM_ISA {
namespace laws {

inline constexpr double kTwoPi = 6.283185307179586;

/// B(2k) / (2k (2k - 1)) for k = 7, ..., 1: the series is good to 1e-16 from kStirlingStart on.
MCSIM_TABLE double kStirlingSeries[] = {1.0 / 156,  -691.0 / 360360, 1.0 / 1188, -1.0 / 1680,
                                        1.0 / 1260, -1.0 / 360,      1.0 / 12};
inline constexpr double kStirlingStart = 10;

MCSIM_INLINE bool is_positive(double x) { return x > 0 && x < infinity(); }

/// ln Gamma(a + 1) - ln(sqrt(2 pi a) (a / e)^a), for a > 0.
MCSIM_CALLED double stirling_error(double a) {
  double steps = 0;
  double product = 1;  // Gamma(a + steps + 1) / Gamma(a + 1)
  while (steps < kStirlingStart && a + steps < kStirlingStart) {
    steps += 1;
    product *= a + steps;
  }
  const double b = a + steps;
  const double y = 1 / b;
  const double series = y * horner(y * y, kStirlingSeries);
  return steps == 0 ? series : series + (b + 0.5) * log(b) - steps - log(product) - (a + 0.5) * log(a);
}

/// k ln(k / mean) + mean - k, for k > 0. The caller knows excess = k - mean better than their difference would.
MCSIM_CALLED double deviance(double k, double mean, double excess) {
  const double v = 0.5 * excess / (0.5 * k + 0.5 * mean);
  if (!(abs(v) < 0.25)) {
    const double ratio = k / mean;
    return fma(k, is_positive(ratio) ? log(ratio) : log(k) - log(mean), -excess);
  }
  double sum = 0;  // ln(k / mean) = 2 atanh v
  MCSIM_UNROLL
  for (int n = 27; n >= 3; n -= 2) sum = fma(sum, v * v, 2.0 / n);
  return v * fma(k, v * v * sum, excess);
}

/// The Poisson probability of k is exp(exponent) / sqrt(spread). Products of several then cost one exp.
struct PoissonMass {
  double exponent, spread;
  MCSIM_INLINE double value() const { return exp(exponent) / sqrt(spread); }
};

MCSIM_INLINE PoissonMass poisson_mass(double k, double mean, double excess) {
  if (k == 0) return {-mean, 1};
  return {-stirling_error(k) - deviance(k, mean, excess), kTwoPi * k};
}

/// ln(Gamma(b + a) / Gamma(b)) for 0 < a <= 2, with an error in proportion to a.
MCSIM_CALLED double log_rising(double b, double a) {
  double growth = 0;  // the product of 1 + a / b over the steps, less 1
  for (int i = 0; i < kStirlingStart && b < kStirlingStart; ++i) {
    growth = fma(a / b, 1 + growth, growth);
    b += 1;
  }
  // The series at u less the series at v, as u - v times a divided difference.
  const double u = 1 / (b + a);
  const double v = 1 / b;
  double at_v = 0;
  double divided = 0;
  for (const double coefficient : kStirlingSeries) {
    divided = fma(divided, u * u, at_v);
    at_v = fma(at_v, v * v, coefficient);
  }
  const double series = -a * u * v * fma(u * (u + v), divided, at_v);
  return (b - 0.5) * log1p(a / b) - a + a * log(b + a) + series - log1p(growth);
}

}  // namespace laws

}  // namespace mcsim::rng::inline MCSIM_ISA
