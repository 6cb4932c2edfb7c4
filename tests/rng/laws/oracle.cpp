#include "tests/rng/laws/oracle.hpp"

#include <boost/math/distributions/inverse_gaussian.hpp>
#include <boost/math/distributions/non_central_chi_squared.hpp>
#include <boost/math/special_functions/beta.hpp>
#include <boost/math/special_functions/gamma.hpp>
#include <cmath>

namespace mcsim::oracle {
namespace {

using Long = long double;
namespace policies = boost::math::policies;
using Quiet = policies::policy<policies::overflow_error<policies::ignore_error>>;

Tails rounded(Long lower, Long upper) { return {static_cast<double>(lower), static_cast<double>(upper)}; }
Tails swapped(Tails tails) { return {tails.upper, tails.lower}; }

Tails long_beta(Long x, Long y, Long a, Long b) {
  if (x > y) return swapped(long_beta(y, x, b, a));
  if (x <= 0) return {0, 1};
  return rounded(boost::math::ibeta(a, b, x, Quiet()), boost::math::ibetac(a, b, x, Quiet()));
}

}  // namespace

Tails gamma(double x, double shape) {
  if (x <= 0) return {0, 1};
  return rounded(boost::math::gamma_p(Long{shape}, Long{x}, Quiet()),
                 boost::math::gamma_q(Long{shape}, Long{x}, Quiet()));
}

Tails beta(double x, double y, double a, double b) { return long_beta(x, y, a, b); }

Tails student_t(double t, double df) {
  const Long odds = Long{t} * t / df;
  const double beyond = long_beta(odds / (1 + odds), 1 / (1 + odds), 0.5, df / 2).upper / 2;
  return t < 0 ? Tails{beyond, 1 - beyond} : Tails{1 - beyond, beyond};
}

Tails noncentral_chi_squared(double x, double df, double nc) {
  if (x < 0) return {0, 1};
  if (df > 0) {
    const boost::math::non_central_chi_squared_distribution<Long, Quiet> law(df, nc);
    return rounded(cdf(law, Long{x}), cdf(complement(law, Long{x})));
  }
  Long weight = std::exp(-Long{nc} / 2);
  Long lower = weight;
  Long upper = 0;
  for (int n = 1; n < 400; ++n) {
    weight *= Long{nc} / 2 / n;
    const Tails part = gamma(x / 2, n);
    lower += weight * part.lower;
    upper += weight * part.upper;
  }
  return rounded(lower, upper);
}

Tails inverse_gaussian(double x, double mean, double shape) {
  if (x <= 0) return {0, 1};
  const boost::math::inverse_gaussian_distribution<Long, Quiet> law(mean, shape);
  return rounded(cdf(law, Long{x}), cdf(complement(law, Long{x})));
}

Tails poisson(double k, double mean) { return k < 0 ? Tails{0, 1} : swapped(gamma(mean, std::floor(k) + 1)); }

Tails binomial(double k, double n, double p) {
  if (k < 0 || k >= n) return k < 0 ? Tails{0, 1} : Tails{1, 0};
  return long_beta(1 - Long{p}, p, Long{n} - std::floor(k), std::floor(k) + 1);
}

Tails negative_binomial(double k, double n, double p) {
  return k < 0 ? Tails{0, 1} : long_beta(p, 1 - Long{p}, n, std::floor(k) + 1);
}

}  // namespace mcsim::oracle
