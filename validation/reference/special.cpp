#include "validation/reference/special.hpp"

#include <boost/math/distributions/non_central_chi_squared.hpp>
#include <boost/math/special_functions/beta.hpp>
#include <boost/math/special_functions/erf.hpp>
#include <boost/math/special_functions/gamma.hpp>
#include <boost/random/binomial_distribution.hpp>
#include <boost/random/exponential_distribution.hpp>
#include <boost/random/gamma_distribution.hpp>
#include <boost/random/normal_distribution.hpp>
#include <boost/random/poisson_distribution.hpp>
#include <cmath>
#include <numbers>

namespace mcsim::reference {
namespace {

namespace policies = boost::math::policies;

/// Doubles throughout, which halves the compile time, and IEEE values in place of exceptions.
using Quiet =
    policies::policy<policies::promote_double<false>, policies::domain_error<policies::ignore_error>,
                     policies::pole_error<policies::ignore_error>, policies::overflow_error<policies::ignore_error>,
                     policies::evaluation_error<policies::ignore_error>,
                     policies::rounding_error<policies::ignore_error>>;

/// Above this, the rejection tests of Boost's samplers lose digits to cancellation.
constexpr double kHugeArgument = 1e6;

}  // namespace

double normal_tail(double x, Side side) { return std::erfc((side == Side::Below ? -x : x) / std::numbers::sqrt2) / 2; }

double normal_quantile(double p, Side side) {
  if (std::isnan(p)) return p;
  const double above = std::numbers::sqrt2 * boost::math::erfc_inv(2 * p, Quiet());
  return side == Side::Below ? -above : above;
}

double gamma_tail(double shape, double x, Side side) {
  if (x <= 0 || std::isinf(x)) return (x > 0) == (side == Side::Below);
  return side == Side::Below ? boost::math::gamma_p(shape, x, Quiet()) : boost::math::gamma_q(shape, x, Quiet());
}

double gamma_quantile(double shape, double p, Side side) {
  return side == Side::Below ? boost::math::gamma_p_inv(shape, p, Quiet())
                             : boost::math::gamma_q_inv(shape, p, Quiet());
}

double beta_tail(double a, double b, double x, Side side) {
  if (x <= 0 || x >= 1) return (x > 0) == (side == Side::Below);
  return side == Side::Below ? boost::math::ibeta(a, b, x, Quiet()) : boost::math::ibetac(a, b, x, Quiet());
}

double beta_quantile(double a, double b, double p, Side side) {
  return side == Side::Below ? boost::math::ibeta_inv(a, b, p, Quiet()) : boost::math::ibetac_inv(a, b, p, Quiet());
}

double student_tail(double df, double x, Side side) {
  const double outside = x * x < df ? beta_tail(0.5, df / 2, x * x / (df + x * x), Side::Above)
                                    : beta_tail(df / 2, 0.5, df / (df + x * x), Side::Below);
  return (x < 0) == (side == Side::Below) ? outside / 2 : 1 - outside / 2;
}

double student_quantile(double df, double p, Side side) {
  if (p > 0.5) return student_quantile(df, 1 - p, opposite(side));
  double rest = 0;  // 1 - share, to full precision
  const double share = boost::math::ibeta_inv(df / 2, 0.5, 2 * p, &rest, Quiet());
  return (side == Side::Below ? -1 : 1) * std::sqrt(df * rest / share);
}

double noncentral_chi_squared_tail(double df, double nc, double x, Side side) {
  if (x <= 0 || x > 1e4 * (df + nc + 1)) return (x > 0) == (side == Side::Below);
  const boost::math::non_central_chi_squared_distribution<double, Quiet> law(df, nc);
  return side == Side::Below ? cdf(law, x) : cdf(complement(law, x));
}

void Random::restart(std::uint64_t seed, std::uint64_t stream) {
  engine_.seed(seed);
  engine_.seed(engine_() + stream);
}

double Random::below(double count) {
  if (count > 0x1p63) return std::floor(uniform() * count);
  return static_cast<double>(
      std::uniform_int_distribution<std::uint64_t>(0, static_cast<std::uint64_t>(count) - 1)(engine_));
}

double Random::normal() { return boost::random::normal_distribution<double>()(engine_); }

double Random::exponential() { return boost::random::exponential_distribution<double>()(engine_); }

double Random::gamma(double shape) {
  if (shape < 1) return std::exp(log_gamma(shape));
  if (shape > kHugeArgument) return std::gamma_distribution<double>(shape)(engine_);
  return boost::random::gamma_distribution<double>(shape)(engine_);
}

// G(a) = G(a + 1) U^(1/a), in logarithms since it underflows for a tiny shape.
double Random::log_gamma(double shape) {
  const double larger = gamma(shape + 1);
  return std::log(larger) - exponential() / shape;
}

double Random::beta(double a, double b) {
  if (a < 1 || b < 1) {
    const double log_x = log_gamma(a);
    return 1 / (1 + std::exp(log_gamma(b) - log_x));
  }
  const double x = gamma(a);
  return x / (x + gamma(b));
}

// A huge mean is split at the time of one arrival, which is a gamma variate.
double Random::poisson(double mean) {
  if (mean == 0) return 0;
  if (mean <= kHugeArgument) return boost::random::poisson_distribution<int, double>(mean)(engine_);
  const double count = std::floor(mean);
  const double arrival = gamma(count);
  if (arrival <= mean) return count + poisson(mean - arrival);
  return count - 1 - binomial(count - 1, (arrival - mean) / arrival);
}

// A huge n is split at one order statistic of n uniforms, which is a beta variate.
double Random::binomial(double n, double p) {
  if (n == 0 || p == 0) return 0;
  if (n == 1) return uniform() < p;
  if (p > 0.5) return n - binomial(n, 1 - p);
  if (n <= kHugeArgument) return boost::random::binomial_distribution<int, double>(static_cast<int>(n), p)(engine_);
  const double rank = std::floor(n * p) + 1;
  const double split = beta(rank, n + 1 - rank);
  if (split <= p) return rank + binomial(n - rank, (p - split) / (1 - split));
  return rank - 1 - binomial(rank - 1, (split - p) / split);
}

}  // namespace mcsim::reference
