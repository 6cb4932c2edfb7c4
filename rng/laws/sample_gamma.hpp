// Draws from the gamma law and from those made of it.
#pragma once

#include "rng/laws/stirling.hpp"
#include "rng/ziggurat.hpp"

namespace mcsim::rng::inline MCSIM_ISA {
namespace laws {

/// For shape >= 1, in 1 to 1.05 blocks (Marsaglia and Tsang, "A simple method for generating gamma variables", 2000).
/// The chance to accept is exp(-3 d R), where R, the integral of s^3 / (1 + s) up to t, is at most
/// t^4 / (4 min(1, 1 + t)). That squeeze tightens as the shape grows, so logs are rare.
MCSIM_CALLED double gamma_from_one(Attempts& attempts, const Ziggurats& tables, double shape) {
  const double d = shape - 1.0 / 3;
  const double c = 1 / (3 * sqrt(d));
  for (int turn = 0; turn < kMaxRejections; ++turn) {
    const Block block = attempts.next();
    const double t = c * normal(tables.normal, block.first, attempts);
    const double u = uniform(block.second);
    const double root = 1 + t;
    if (root <= 0) continue;
    if ((1 - u) * (t < 0 ? root : 1) > 0.75 * (d * t * t) * (t * t) ||
        log(u) < 3 * d * (log1p(t) - t * fma(t, t / 3 - 0.5, 1.0))) {
      return t > -0.25 ? fma(d, t * fma(t, t + 3, 3.0), d) : d * root * root * root;
    }
  }
  return not_a_number();
}

/// A gamma draw as body * exp(-fall / shape). Below shape 1 that product often underflows; its parts do not.
struct GammaParts {
  double body, fall;
};

MCSIM_INLINE GammaParts gamma_parts(Attempts& attempts, const Ziggurats& tables, double shape) {
  const double body = gamma_from_one(attempts, tables, shape < 1 ? shape + 1 : shape);
  return {body, shape < 1 ? exponential(tables.exponential, attempts.next().first, attempts) : 0};
}

}  // namespace laws

/// With scale 1. Shape 0 gives 0.
MCSIM_CALLED double sample_gamma(Attempts& attempts, const Ziggurats& tables, double shape) {
  if (!laws::is_positive(shape)) return shape == 0 ? 0 : not_a_number();
  const laws::GammaParts parts = laws::gamma_parts(attempts, tables, shape);
  return shape < 1 ? parts.body * exp(-parts.fall / shape) : parts.body;
}

MCSIM_CALLED double sample_beta(Attempts& attempts, const Ziggurats& tables, double a, double b) {
  using namespace laws;
  if (!is_positive(a) || !is_positive(b)) return not_a_number();
  const GammaParts x = gamma_parts(attempts, tables, a);
  const GammaParts y = gamma_parts(attempts, tables, b);
  double odds = x.body / y.body;
  const double least = min(a, b);
  if (least < 1) odds *= exp((y.fall * (least / b) - x.fall * (least / a)) / least);
  const double nearer = min(odds, 1.0) / (1 + odds);
  return odds < 1 ? nearer : 1 - nearer;
}

/// sqrt(df / chi-squared), which times a normal is Student's t.
MCSIM_CALLED double sample_student_scale(Attempts& attempts, const Ziggurats& tables, double df) {
  if (!laws::is_positive(df)) return not_a_number();
  const laws::GammaParts parts = laws::gamma_parts(attempts, tables, 0.5 * df);
  const double scale = sqrt(0.5 * df / parts.body);
  return df < 2 ? scale * exp(parts.fall / df) : scale;
}

}  // namespace mcsim::rng::inline MCSIM_ISA
