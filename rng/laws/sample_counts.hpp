// Draws of whole numbers: Poisson, binomial and uniform.
#pragma once

#include "rng/laws/stirling.hpp"
#include "rng/ziggurat.hpp"

namespace mcsim::rng::inline MCSIM_ISA {
namespace laws {

/// Below this mean a count is found by inversion, from one block.
inline constexpr double kInversionLimit = 30;

/// Inverts the law with P(k + 1) / P(k) = (rate - k decline) / (k + 1) and P(0) = zero_mass() >= 1 - mean.
/// Both sides of the comparison carry a factor k!, which saves the divisions.
template <class ZeroMass>
MCSIM_INLINE double count_by_inversion(Attempts& attempts, double mean, double rate, double decline, double most,
                                       const ZeroMass& zero_mass) {
  for (int turn = 0; turn < kMaxRejections; ++turn) {
    double left = uniform(attempts.next().first);
    if (left < 1 - mean) return 0;
    double mass = zero_mass();
    double k = 0;
    while (left >= mass && k < 150) {  // 150! is a double, and only rounding can lead so far
      left = (left - mass) * (k + 1);
      mass *= fma(-k, decline, rate);
      k += 1;
    }
    if (left < mass && k <= most) return k;
  }
  return not_a_number();
}

/// Hoermann's transformed rejection. For u uniform on (-1/2, 1/2) and s = 1/2 - |u|, the candidate is
/// (2 a / s + b) u + centre, rounded down. Here it counts from the whole part of the mean, so a huge mean costs no
/// bits.
struct Hat {
  double a, b, centre;
  double squeeze;  ///< the least chance to accept while s >= 0.07

  MCSIM_INLINE double offset(double u) const { return floor(fma(2 * a / (0.5 - abs(u)) + b, u, centre)); }
  MCSIM_INLINE double stretch(double u) const { return a / ((0.5 - abs(u)) * (0.5 - abs(u))) + b; }
};

/// "The transformed rejection method for generating Poisson random variables", 1993. The centre is mean + 0.445:
/// with the widespread 0.43 the hat is up to 0.4% too low and the squeeze 0.6% too high.
struct PoissonCandidates {
  double mean, whole;
  Hat hat;

  MCSIM_INLINE explicit PoissonCandidates(double m) : mean(m), whole(floor(m)) {
    const double b = 0.931 + 2.53 * sqrt(m);
    hat = {0.02483 * b - 0.059, b, m - whole + 0.445, 0.9277 - 3.6224 / (b - 2)};
  }

  /// Times the hat's stretch, the chance to accept.
  MCSIM_INLINE double height(double offset) const {
    if (whole + offset < 0) return 0;
    return poisson_mass(whole + offset, mean, offset - (mean - whole)).value() / (1.1239 + 1.1328 / (hat.b - 3.4));
  }
};

/// "The generation of binomial random variates", 1993. For p <= 1/2.
struct BinomialCandidates {
  double n, p, whole, fraction, sd;
  Hat hat;

  MCSIM_INLINE BinomialCandidates(double trials, double chance)
      : n(trials), p(chance), whole(floor(n * p)), fraction(n * p - whole), sd(sqrt(n * p * (1 - p))) {
    const double b = 1.15 + 2.53 * sd;
    hat = {0.0248 * b + 0.01 * p - 0.0873, b, fraction + 0.5, 0.92 - 4.2 / b};
  }

  /// In proportion to the binomial probability: that of independent Poisson counts of successes and failures.
  MCSIM_INLINE PoissonMass mass(double offset) const {
    const PoissonMass successes = poisson_mass(whole + offset, n * p, offset - fraction);
    const PoissonMass failures = poisson_mass(n - (whole + offset), n * (1 - p), fraction - offset);
    return {successes.exponent + failures.exponent, successes.spread * (failures.spread / n)};
  }

  MCSIM_INLINE double height(double offset) const {
    if (whole + offset < 0 || whole + offset > n) return 0;
    const PoissonMass here = mass(offset);
    const PoissonMass mode = mass(floor(fraction + p));
    return PoissonMass{here.exponent - mode.exponent, here.spread / mode.spread}.value() / ((2.83 + 5.1 / hat.b) * sd);
  }
};

/// Takes 1.1 to 1.3 blocks. `attempts` is a copy, so that the caller's can stay in registers.
template <class Candidates, class... Arguments>
MCSIM_CALLED double count_by_rejection(Attempts attempts, Arguments... arguments) {
  const Candidates law(arguments...);
  for (int turn = 0; turn < kMaxRejections; ++turn) {
    const Block block = attempts.next();
    const double u = uniform(block.first) - 0.5;
    const double v = uniform(block.second);
    const double offset = law.hat.offset(u);
    if ((abs(u) <= 0.43 && v <= law.hat.squeeze) || v < law.height(offset) * law.hat.stretch(u)) {
      return law.whole + offset;
    }
  }
  return not_a_number();
}

MCSIM_INLINE double binomial_to_half(Attempts& attempts, double n, double p) {
  if (n * p >= kInversionLimit) return count_by_rejection<BinomialCandidates>(attempts, n, p);
  const double odds = p / (1 - p);
  return count_by_inversion(attempts, n * p, n * odds, odds, n, [=] { return exp(n * log1p(-p)); });
}

}  // namespace laws

/// Inline, since a model with jumps draws a small count at every step.
MCSIM_INLINE double sample_poisson(Attempts& attempts, const Ziggurats& /*tables*/, double mean) {
  using namespace laws;
  if (!(mean >= 0 && mean < infinity())) return not_a_number();
  if (mean >= kInversionLimit) return count_by_rejection<PoissonCandidates>(attempts, mean);
  return count_by_inversion(attempts, mean, mean, 0, infinity(), [=] { return exp(-mean); });
}

MCSIM_CALLED double sample_binomial(Attempts& attempts, const Ziggurats& /*tables*/, double n, double p) {
  if (!(n >= 0 && n < infinity() && floor(n) == n && p >= 0 && p <= 1)) return not_a_number();
  const double rarer = laws::binomial_to_half(attempts, n, p > 0.5 ? 1 - p : p);
  return p > 0.5 ? n - rarer : rarer;
}

/// Each whole number from `least` to `most` with exactly the same chance, for ends under 2^62 in size.
MCSIM_CALLED double sample_whole(Attempts& attempts, const Ziggurats& /*tables*/, double least, double most) {
  if (!(least > -0x1p62 && least <= most && most < 0x1p62)) return not_a_number();
  const i64 first = static_cast<i64>(least);
  const u64 span = static_cast<u64>(static_cast<i64>(most) - first);
  u64 mask = span;
  for (int shift = 1; shift < 64; shift *= 2) mask |= mask >> shift;
  for (int turn = 0; turn < kMaxRejections; ++turn) {
    const Block block = attempts.next();
    const u64 offset = ((block.first & mask) <= span ? block.first : block.second) & mask;
    if (offset <= span) return static_cast<double>(first + static_cast<i64>(offset));
  }
  return not_a_number();
}

}  // namespace mcsim::rng::inline MCSIM_ISA
