// The gamma and beta laws with large shapes, near their centre, where series and continued fractions need about
// sqrt(shape) terms. One uniform expansion serves both (Temme, "Special Functions", 1996, section 11.3).
#pragma once

#include "rng/laws/tails.hpp"

namespace mcsim::rng::inline MCSIM_ISA {
namespace laws {

/// `size` is a b / (a + b) for a beta law, and the shape for a gamma law. The density has fallen by e^-drop from its
/// peak, so that Temme's variable is eta = +-sqrt(2 drop / size).
MCSIM_INLINE bool is_near_normal(double size, double drop) { return size >= 100 && drop <= 0.08 * size; }

/// `share` is a / (a + b), or 0 for a gamma law. The density in eta is exp(-size eta^2 / 2) eta / w, where
/// w w' = eta (1 + (1 - share) w) (1 - share w). The series of eta / w is integrated by parts, term by term.
MCSIM_CALLED Tails near_normal_tails(double size, double share, double drop, bool above, double slope) {
  constexpr int kTerms = 17;  // the radius of convergence is 3.5, and |eta| <= 0.4
  double w[kTerms] = {1};     // w / eta
  double square[kTerms] = {1};
  double f[kTerms + 2] = {1};  // eta / w
  for (int n = 1; n < kTerms; ++n) {
    square[n] = ((1 - 2 * share) * w[n - 1] - (n > 1 ? share * (1 - share) * square[n - 2] : 0)) * 2 / (n + 2);
    double inner = 0;
    for (int i = 1; i < n; ++i) {
      inner = fma(w[i], w[n - i], inner);
      f[n] = fma(-w[i], f[n - i], f[n]);
    }
    w[n] = 0.5 * (square[n] - inner);
    f[n] -= w[n];
  }
  const double inverse = 1 / size;
  const double z = above ? sqrt(2 * drop) : -sqrt(2 * drop);
  const double eta = z * sqrt(inverse);
  double sum = 0;
  for (int n = kTerms - 1; n > 0; --n) {
    f[n] = fma((n + 1) * inverse, f[n + 2], f[n]);
    sum = fma(sum, eta, f[n]);
  }
  const double correction = exp(-drop) * sqrt(inverse / kTwoPi) * sum / fma(f[2], inverse, 1.0);
  const double tail = pos(norm_cdf(-abs(z)) + (above ? correction : -correction));
  return above ? mirrored(from_lower(tail, slope)) : from_lower(tail, slope);
}

}  // namespace laws

}  // namespace mcsim::rng::inline MCSIM_ISA
