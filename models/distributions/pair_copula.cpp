#include "models/distributions/pair_copula.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "models/distributions/archimedean.hpp"
#include "models/distributions/gauss_rule.hpp"
#include "rng/laws.hpp"
#include "rng/math.hpp"

namespace mcsim {

CopulaPoint CopulaPoint::at_normal_score(const CopulaKind& kind, double z) {
  const double p = rng::norm_cdf(z);
  const double q = rng::norm_cdf(-z);
  return {p, q, kind.t_df ? std::clamp(rng::student_t_quantile(p, q, *kind.t_df), -1e150, 1e150) : z};
}

PairCopula::PairCopula(const CopulaKind& kind, double parameter)
    : kind_(kind), is_mirrored_(parameter < 0 && kind.family != CopulaFamily::Clayton) {
  if (is_mirrored_) parameter = -parameter;
  if (kind.is_archimedean()) {
    theta_ = archimedean_theta(kind.family, parameter);
    return;
  }
  // The nodes crowd towards the angle 0, where the integrand of two close points rises sharply.
  const double widest = rng::acos(parameter);
  for_each_gauss_node(5, [&](double s, double weight) {
    const double angle = widest * s * s;
    const double sine = rng::sin(angle);
    angles_.push_back({weight * s * widest / std::numbers::pi, sine * sine, 1 + rng::cos(angle)});
  });
}

double PairCopula::excess(const CopulaPoint& u, const CopulaPoint& given_v) const {
  const CopulaPoint v = is_mirrored_ ? given_v.mirrored() : given_v;
  double excess = 0;
  if (!kind_.is_archimedean()) {
    excess = elliptical_excess(u, v);
  } else if (theta_ != 0) {
    excess = (u.score < v.score ? archimedean_cdf(u, v) : archimedean_cdf(v, u)) - u.p * v.p;
  }
  // Frechet's bounds keep rounding errors small in the tails.
  excess = std::clamp(excess, -std::min(u.p * v.p, u.q * v.q), std::min(u.p, v.p) * std::min(u.q, v.q));
  return is_mirrored_ ? -excess : excess;
}

/// With the parameter cos(angle) and the scores a and b, C falls from min(u, v) at the rate S(r^2) / (2 pi). Here
/// r^2 = (a^2 + b^2 - 2 a b cos(angle)) / sin(angle)^2, and S is the survival function of the squared radius.
double PairCopula::elliptical_excess(const CopulaPoint& u, const CopulaPoint& v) const {
  const double gap = u.score - v.score;
  double excess = std::min(u.p, v.p) * std::min(u.q, v.q);
  for (const Angle& angle : angles_) {
    const double square = gap * gap / angle.sine_squared + 2 * u.score * v.score / angle.one_plus_cosine;
    const double hazard = kind_.t_df ? *kind_.t_df / 2 * rng::log1p(square / *kind_.t_df) : square / 2;
    if (hazard < 100) excess -= angle.weight * rng::exp(-hazard);
  }
  return excess;
}

/// Each formula is arranged so that nothing overflows at a large theta.
double PairCopula::archimedean_cdf(const CopulaPoint& low, const CopulaPoint& high) const {
  if (kind_.family == CopulaFamily::Frank) {
    const auto rise = [&](double x) { return -rng::expm1(-theta_ * x); };
    return low.p - rng::log((rise(high.p) + rng::exp(theta_ * (low.p - high.p)) * rise(high.q)) / rise(1)) / theta_;
  }
  // These are -ln u and -ln v.
  const double a = rng::log1p(low.q / low.p);
  const double b = rng::log1p(high.q / high.p);
  if (kind_.family == CopulaFamily::Gumbel) return rng::exp(-a * rng::pow(1 + rng::pow(b / a, theta_), 1 / theta_));
  const double shift = -rng::exp(theta_ * (b - a)) * rng::expm1(-theta_ * b);
  return shift > -1 ? rng::exp(-a - rng::log1p(shift) / theta_) : 0;
}

}  // namespace mcsim
