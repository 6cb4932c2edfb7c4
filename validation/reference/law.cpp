#include "validation/reference/law.hpp"

#include <algorithm>

#include <cmath>
#include <numbers>
#include <utility>

#include "validation/reference/value.hpp"

namespace mcsim::reference {
namespace {

using Family = Law::Family;

bool is_discrete(const Law& law) { return law.family >= Family::Integers; }

/// log(1 + shape * x) / shape and its inverse, which make a GPD an exponential and a GEV a Gumbel.
double without_shape(double shape, double x) { return shape == 0 ? x : std::log1p(std::max(shape * x, -1.0)) / shape; }
double with_shape(double shape, double x) { return shape == 0 ? x : std::expm1(shape * x) / shape; }

/// log P(Z > x) for x of 20 or more, from the asymptotic series of Mills' ratio.
double log_far_normal_tail(double x) {
  double series = 1;
  for (int k = 19; k > 0; k -= 2) series = 1 - k * series / (x * x);
  return std::log(series / x) - (x * x + std::log(2 * std::numbers::pi)) / 2;
}

double inverse_gaussian_tail(double shape, double x, Side side) {
  const double root = std::sqrt(shape / x);
  const double far = root * (x + 1);
  const double mirrored =
      std::exp(2 * shape + (far > 20 ? log_far_normal_tail(far) : std::log(normal_tail(far, Side::Above))));
  return std::max(0.0, normal_tail(root * (x - 1), side) + (side == Side::Below ? mirrored : -mirrored));
}

/// Of X, before it is scaled and cut. For a discrete law x is whole.
double standard_tail(const Law& law, double x, Side side) {
  const bool below = side == Side::Below;
  const double a = law.a, b = law.b;
  if (std::isinf(x) || (is_discrete(law) && x < 0)) return (x > 0) == below;
  const double outward = below ? -x : x;
  const double unit = std::clamp(x, 0.0, 1.0);
  const auto from_hazard = [](double hazard, bool survives) {
    return survives ? std::exp(-hazard) : -std::expm1(-hazard);
  };
  switch (law.family) {
    case Family::Uniform:
      return below ? unit : 1 - unit;
    case Family::Normal:
      return normal_tail(x, side);
    case Family::Gamma:
      return gamma_tail(a, x, side);
    case Family::Beta:
      return beta_tail(a, b, x, side);
    case Family::Triangular: {
      const bool left = unit < a || a == 1;
      const double corner = left ? unit * unit / a : (1 - unit) * (1 - unit) / (1 - a);
      return left == below ? corner : 1 - corner;
    }
    case Family::Student:
      return student_tail(a, x, side);
    case Family::NoncentralChiSquared:
      return noncentral_chi_squared_tail(a, b, x, side);
    case Family::Weibull:
      return from_hazard(std::pow(std::max(x, 0.0), a), !below);
    case Family::InverseGaussian:
      return x <= 0 ? !below : inverse_gaussian_tail(a, x, side);
    case Family::Gev:
      return from_hazard(std::exp(-without_shape(a, x)), below);
    case Family::Gpd:
      return from_hazard(without_shape(a, std::max(x, 0.0)), !below);
    case Family::Logistic:
      return 1 / (1 + std::exp(outward));
    case Family::Laplace:
      return outward > 0 ? std::exp(-outward) / 2 : 1 - std::exp(outward) / 2;
    case Family::Cauchy:
      return std::atan2(1, outward) / std::numbers::pi;
    case Family::Integers:
      return std::clamp(below ? x + 1 : a - x - 1, 0.0, a) / a;
    case Family::Binomial:
      return x >= a ? below : beta_tail(x + 1, a - x, b, opposite(side));
    case Family::Poisson:
      return gamma_tail(x + 1, a, opposite(side));
    case Family::NegativeBinomial:
      return b < 1 ? beta_tail(x + 1, a, b / (1 + b), opposite(side)) : beta_tail(a, x + 1, 1 / (1 + b), side);
  }
  return 0;
}

/// The least x >= 0 that reaches the level, by doubling and then bisection.
double searched_quantile(const Law& law, Level level) {
  const auto reaches = [&](double x) {
    const double p = standard_tail(law, x, level.side);
    return level.side == Side::Below ? p >= level.p : p <= level.p;
  };
  double low = is_discrete(law) ? -1 : 0;
  double high = 1;
  while (high < 1e300 && !reaches(high)) low = std::exchange(high, 2 * high);
  while (true) {
    const double middle = is_discrete(law) ? std::floor((low + high) / 2) : (low + high) / 2;
    if (middle <= low || middle >= high) return high;
    (reaches(middle) ? high : low) = middle;
  }
}

double standard_quantile(const Law& law, Level level) {
  if (level.p > 0.5) level = {1 - level.p, opposite(level.side)};
  const double p = level.p, a = law.a;
  const bool below = level.side == Side::Below;
  const double outward = below ? -1 : 1;
  const double from_bottom = below ? p : 1 - p;
  const double from_top = below ? 1 - p : p;
  const auto hazard = [p](bool survives) { return survives ? -std::log(p) : -std::log1p(-p); };
  switch (law.family) {
    case Family::Uniform:
      return from_bottom;
    case Family::Normal:
      return normal_quantile(p, level.side);
    case Family::Gamma:
      return gamma_quantile(a, p, level.side);
    case Family::Beta:
      return beta_quantile(a, law.b, p, level.side);
    case Family::Triangular:
      return from_bottom < a ? std::sqrt(from_bottom * a) : 1 - std::sqrt(from_top * (1 - a));
    case Family::Student:
      return student_quantile(a, p, level.side);
    case Family::Weibull:
      return std::pow(hazard(!below), 1 / a);
    case Family::Gev:
      return with_shape(a, -std::log(hazard(below)));
    case Family::Gpd:
      return with_shape(a, hazard(!below));
    case Family::Logistic:
      return outward * std::log((1 - p) / p);
    case Family::Laplace:
      return -outward * std::log(2 * p);
    case Family::Cauchy:
      return outward / std::tan(std::numbers::pi * p);
    default:
      return searched_quantile(law, level);
  }
}

double standard_sample(const Law& law, Random& random) {
  const double a = law.a, b = law.b;
  switch (law.family) {
    case Family::Normal:
      return random.normal();
    case Family::Gamma:
      return random.gamma(a);
    case Family::Beta:
      return random.beta(a, b);
    case Family::Student: {
      const double z = random.normal();
      return z * std::sqrt(a / 2 / random.gamma(a / 2));
    }
    case Family::NoncentralChiSquared:
      return 2 * random.gamma(a / 2 + random.poisson(b / 2));
    case Family::InverseGaussian: {  // Michael, Schucany and Haas (1976): one of two roots whose product is 1
      const double y = std::pow(random.normal(), 2) / (2 * a);
      const double larger = 1 + y + std::sqrt(y * (2 + y));
      return random.uniform() * (1 + larger) < 1 ? larger : 1 / larger;
    }
    case Family::Gpd:
      return with_shape(a, random.exponential());
    case Family::Integers:
      return random.below(a);
    case Family::Binomial:
      return random.binomial(a, b);
    case Family::Poisson:
      return random.poisson(a);
    case Family::NegativeBinomial:
      return random.poisson(b * random.gamma(a));
    default:
      return standard_quantile(law, {random.uniform(), Side::Below});
  }
}

double scaled(const Law& law, double x) {
  const double y = law.scale == 0 ? law.location : law.location + law.scale * x;
  return law.exponentiated ? std::exp(y) : y;
}

double unscaled(const Law& law, double y) {
  return ((law.exponentiated ? std::log(std::max(y, 0.0)) : y) - law.location) / law.scale;
}

/// Of a normal cut to [near, far], where near is so large that tails underflow: Newton's method on their logarithms.
double far_normal_quantile(double near, double far, double share) {
  const double log_near = log_far_normal_tail(near);
  const double kept = std::isinf(far) ? 1 : -std::expm1(log_far_normal_tail(far) - log_near);
  const double target = log_near + std::log1p(-share * kept);
  double x = near;
  for (int i = 0; i < 8; ++i) x += (log_far_normal_tail(x) - target) / (x + 1 / x);
  return x;
}

/// Of X given low < X <= high.
double cut_quantile(const Law& law, double low, double high, Level level) {
  const double from_low = level.side == Side::Below ? level.p : 1 - level.p;
  const double from_high = level.side == Side::Above ? level.p : 1 - level.p;
  if (law.family == Family::Normal && low > 20) return far_normal_quantile(low, high, from_low);
  if (law.family == Family::Normal && high < -20) return -far_normal_quantile(-high, -low, from_high);
  const bool memoryless = (law.family == Family::Gpd && law.a == 0) || law.family == Family::Laplace;
  if (memoryless && low > 0) return low + cut_quantile(law, 0, high - low, level);

  const Side side = standard_tail(law, low, Side::Below) > 0.5 ? Side::Above : Side::Below;
  const double at_low = standard_tail(law, low, side);
  const double at_high = standard_tail(law, high, side);
  if (at_low == at_high) {
    // An interval too short for the distribution function to resolve is uniform.
    if (!is_discrete(law) && at_low > 0 && std::isfinite(high - low)) return low + from_low * (high - low);
    throw PathFailure("'lower' and 'upper' leave no probability");
  }
  return standard_quantile(law, {from_high * at_low + from_low * at_high, side});
}

double log_factorial(double x) {
  int sign = 0;
  return lgamma_r(x + 1, &sign);
}

double times_log(double factor, double x) { return factor == 0 ? 0 : factor * std::log(x); }

/// Of X, before it is scaled and cut.
double standard_log_density(const Law& law, double x) {
  using std::log, std::numbers::pi;
  const double a = law.a, b = law.b;
  const auto poisson = [](double k, double mean) { return times_log(k, mean) - mean - log_factorial(k); };
  const auto unless = [](bool is_outside, double value) { return is_outside ? -kInfinity : value; };
  if (std::isinf(x) || (is_discrete(law) && (x < 0 || x != std::floor(x)))) return -kInfinity;
  switch (law.family) {
    case Family::Uniform:
      return unless(x < 0 || x > 1, 0);
    case Family::Normal:
      return -(x * x + log(2 * pi)) / 2;
    case Family::Gamma:
      return unless(x < 0, poisson(a - 1, x));
    case Family::Beta:
      return unless(x < 0 || x > 1, poisson(a - 1, x) + poisson(b - 1, 1 - x) - poisson(a + b - 1, 1));
    case Family::Triangular:
      return unless(x < 0 || x > 1, log(x < a || a == 1 ? 2 * x / a : 2 * (1 - x) / (1 - a)));
    case Family::Student:
      return log_factorial(a / 2 - 0.5) - log_factorial(a / 2 - 1) -
             (log(a * pi) + (a + 1) * std::log1p(x * x / a)) / 2;
    case Family::NoncentralChiSquared: {
      long double sum = 0;
      for (int k = 0; k < 50 + 2 * std::sqrt(b * x); ++k) {
        sum += std::exp(static_cast<long double>(poisson(k, b / 2) + poisson(a / 2 + k - 1, x / 2)));
      }
      return unless(x < 0, static_cast<double>(log(sum / 2)));
    }
    case Family::Weibull:
      return unless(x < 0, log(a) + times_log(a - 1, x) - std::pow(x, a));
    case Family::InverseGaussian:
      return unless(x <= 0, log(a / (2 * pi * x * x * x)) / 2 - a * (x - 1) * (x - 1) / (2 * x));
    case Family::Gev:
      return unless(a * x <= -1, -(1 + a) * without_shape(a, x) - std::exp(-without_shape(a, x)));
    case Family::Gpd:
      return unless(x < 0 || a * x <= -1, -(1 + a) * without_shape(a, x));
    case Family::Logistic:
      return -2 * log(2 * std::cosh(x / 2));
    case Family::Laplace:
      return -std::abs(x) - log(2.0);
    case Family::Cauchy:
      return -log(pi) - std::log1p(x * x);
    case Family::Integers:
      return unless(x >= a, -log(a));
    case Family::Binomial:
      return unless(x > a, poisson(x, b) + poisson(a - x, 1 - b) - poisson(a, 1));
    case Family::Poisson:
      return poisson(x, a);
    case Family::NegativeBinomial:
      return poisson(x, b / (1 + b)) + poisson(a - 1, 1 / (1 + b)) - poisson(x + a - 1, 1) - std::log1p(b);
  }
  return 0;
}

/// Gives the probability from the law's lower bound up to x, before it is cut.
double mass_up_to(const Law& law, double x) {
  const double low = is_discrete(law) ? std::ceil(unscaled(law, law.lower)) - 1 : unscaled(law, law.lower);
  const double high = is_discrete(law) ? std::floor(unscaled(law, x)) : unscaled(law, x);
  const Side side = standard_tail(law, low, Side::Below) > 0.5 ? Side::Above : Side::Below;
  return high <= low ? 0 : std::abs(standard_tail(law, high, side) - standard_tail(law, low, side));
}

}  // namespace

double Law::cdf(double x) const {
  if (scale == 0) return x >= scaled(*this, 0) ? 1 : 0;
  return mass_up_to(*this, std::min(x, upper)) / mass_up_to(*this, upper);
}

double Law::log_density(double x) const {
  if (scale == 0) return x == scaled(*this, 0) ? kInfinity : -kInfinity;
  if (x < lower || x > upper || (exponentiated && x <= 0)) return -kInfinity;
  return standard_log_density(*this, unscaled(*this, x)) -
         std::log(scale * (exponentiated ? x : 1) * mass_up_to(*this, upper));
}

double Law::quantile(Level level) const {
  if (scale == 0) {
    const double only = scaled(*this, 0);
    if (only < lower || only > upper) throw PathFailure("'lower' and 'upper' leave no probability");
    return only;
  }
  if (lower == -kInfinity && upper == kInfinity) return scaled(*this, standard_quantile(*this, level));
  const double low = unscaled(*this, lower), high = unscaled(*this, upper);
  if (!is_discrete(*this)) return std::clamp(scaled(*this, cut_quantile(*this, low, high, level)), lower, upper);
  const double count = cut_quantile(*this, std::ceil(low) - 1, std::floor(high), level);
  return scaled(*this, std::clamp(count, std::ceil(low), std::floor(high)));
}

// Rejection and inversion are both exact, so the slower one may take over after a few misses.
double Law::sample(Random& random) const {
  for (int attempt = 0; attempt < 8; ++attempt) {
    const double x = scaled(*this, standard_sample(*this, random));
    if (x >= lower && x <= upper) return x;
  }
  return quantile({random.uniform(), Side::Below});
}

}  // namespace mcsim::reference
