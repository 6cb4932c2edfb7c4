// The distribution functions and the quantiles.
#include <limits>

#include "rng/laws.hpp"
#include "tests/rng/goodness.hpp"
#include "tests/rng/laws/oracle.hpp"
#include "tests/support/catch.hpp"

namespace mcsim::rng {
namespace {

using TailsAt = std::function<oracle::Tails(double)>;
using Quantile = std::function<double(double p, double q)>;

constexpr double kTolerance = 1e-11;

/// visit(p, q) from the far lower tail to the far upper one.
void for_each_level(double farthest, const std::function<void(double, double)>& visit) {
  for (const double small : {1e-280, 1e-100, 1e-30, 1e-16, 1e-8, 1e-4, 0.003, 0.03, 0.11, 0.23, 0.37, 0.46, 0.499}) {
    if (small < farthest) continue;
    visit(small, 1 - small);
    visit(1 - small, small);
  }
}

/// Whether `value` is within the tolerance of some number between a and b.
bool is_between(double value, double a, double b, double tolerance) {
  return value >= std::min(a, b) * (1 - tolerance) - 1e-300 && value <= std::max(a, b) * (1 + tolerance) + 1e-300;
}

/// The quantile, and our tails there, are the true ones for a probability within the tolerance and an x within 4 ulp.
void check_continuous(const TailsAt& ours, const Quantile& quantile, const TailsAt& truth, double farthest = 0,
                      double tolerance = kTolerance) {
  for_each_level(farthest, [&](double p, double q) {
    constexpr double kMost = std::numeric_limits<double>::max();
    const double x = quantile(p, q);
    const double reach = std::max(std::abs(x) * 0x1p-50, 0x1p-1022);
    const oracle::Tails left = x == -infinity() ? oracle::Tails{0, 1} : truth(x == infinity() ? kMost : x - reach);
    const oracle::Tails right = x == infinity() ? oracle::Tails{1, 0} : truth(x == -infinity() ? -kMost : x + reach);
    const oracle::Tails at = ours(x);
    CAPTURE(p, q, x, at.lower / left.lower - 1, at.upper / left.upper - 1, left.lower / p - 1, left.upper / q - 1);
    CHECK(is_between(p, left.lower, right.lower, tolerance));
    CHECK(is_between(q, left.upper, right.upper, tolerance));
    CHECK(is_between(at.lower, left.lower, right.lower, tolerance));
    CHECK(is_between(at.upper, left.upper, right.upper, tolerance));
  });
}

void check_counts(const Quantile& quantile, const TailsAt& truth, double farthest = 0, double tolerance = kTolerance) {
  for_each_level(farthest, [&](double p, double q) {
    const double k = quantile(p, q);
    const double gap = k < 0x1p50 ? 0 : k * 0x1p-50;
    const oracle::Tails before = truth(k - 1 - gap);
    const oracle::Tails at = truth(k + gap);
    CAPTURE(p, q, k);
    CHECK(k == std::floor(k));
    CHECK(is_between(p, before.lower, at.lower, tolerance));
    CHECK(is_between(q, before.upper, at.upper, tolerance));
  });
}

/// The normal law corrected for skewness. For these tests' sizes n >= 1e12 and |z| < 6, what it leaves out of a tail
/// is about z^6 / (18 n) < 3e-9 of it.
oracle::Tails edgeworth(long double z, double skewness) {
  const auto shifted = static_cast<double>(z - skewness * (z * z - 1) / 6);
  return {testing::normal_cdf(shifted), testing::normal_cdf(-shifted)};
}
constexpr double kEdgeworthReach = 1e-8;
constexpr double kEdgeworthError = 3e-9;

void check_gamma(double a, const TailsAt& truth, double farthest = 0, double tolerance = kTolerance) {
  CAPTURE(a);
  check_continuous(
      [=](double x) {
        return oracle::Tails{gamma_cdf(x, a), gamma_survival(x, a)};
      },
      [=](double p, double q) { return gamma_quantile(p, q, a); }, truth, farthest, tolerance);
}

TEST_CASE("the gamma law") {
  for (const double a :
       {1e-300, 1e-12, 0.001, 0.06, 0.5, 1.0, 1.7, 2.01, 9.9, 10.0, 47.3, 99.9, 100.0, 2500.5, 1e5, 1e7}) {
    check_gamma(a, [=](double x) { return oracle::gamma(x, a); });
  }
  for (const double a : {1e12, 1e18, 1e28}) {
    check_gamma(
        a, [=](double x) { return edgeworth((x - a) / std::sqrt(a), 2 / std::sqrt(a)); }, kEdgeworthReach,
        kEdgeworthError);
  }
}

void check_beta(double a, double b, const TailsAt& truth, double farthest = 0, double tolerance = kTolerance) {
  CAPTURE(a, b);
  check_continuous(
      [=](double x) {
        return oracle::Tails{beta_cdf(x, 1 - x, a, b), beta_cdf(1 - x, x, b, a)};
      },
      [=](double p, double q) { return beta_quantile(p, q, a, b); }, truth, farthest, tolerance);
}

TEST_CASE("the beta law") {
  const std::vector<double> shapes = {1e-9, 0.001, 0.4, 1, 2, 2.2, 5, 31.5, 190, 210, 4000, 1e5};
  for (const double a : shapes) {
    for (const double b : shapes) check_beta(a, b, [=](double x) { return oracle::beta(x, 1 - x, a, b); });
  }
  // With b = 1e25, b X is a gamma to within x^2 / b < 1e-14.
  for (const double a : shapes) check_beta(a, 1e25, [=](double x) { return oracle::gamma(x * 1e25, a); });
  for (const long double b : {1e12, 3e12, 1e20}) {
    const long double a = 1e12;
    const long double sd = std::sqrt(a * b / (a + b + 1)) / (a + b);
    const auto skewness = static_cast<double>(2 * (b - a) / ((a + b) * (a + b + 2) * sd));
    check_beta(
        1e12, static_cast<double>(b), [=](double x) { return edgeworth((x - a / (a + b)) / sd, skewness); },
        kEdgeworthReach, kEdgeworthError);
  }
}

TEST_CASE("Student's t") {
  const double df = GENERATE(0.001, 0.02, 0.5, 1.0, 2.0, 4.5, 30.0, 777.7, 1e6, 1e25, 1e300);
  CAPTURE(df);
  check_continuous(
      [=](double t) {
        return oracle::Tails{student_t_cdf(t, df), student_t_cdf(-t, df)};
      },
      [=](double p, double q) { return student_t_quantile(p, q, df); },
      [=](double t) { return df > 1e20 ? edgeworth(t, 0) : oracle::student_t(t, df); });
  CHECK(student_t_quantile(0.5, 0.5, df) == 0);
}

void check_noncentral(double df, double nc, const TailsAt& truth, double farthest, double tolerance = kTolerance) {
  CAPTURE(df, nc);
  const auto ours = [=](double x) {
    return oracle::Tails{noncentral_gamma_cdf(x / 2, df / 2, nc / 2), noncentral_gamma_survival(x / 2, df / 2, nc / 2)};
  };
  check_continuous(
      ours, [=](double p, double q) { return 2 * noncentral_gamma_quantile(p, q, df / 2, nc / 2); }, truth, farthest,
      tolerance);
}

TEST_CASE("the noncentral chi-squared law") {
  for (const double df : {0.0, 0.08, 1.0, 3.5, 400.0}) {
    for (const double nc : {0.0, 1e-9, 0.3, 7.0, 75.0, 170.0, 3000.0}) {
      if (df == 0 && (nc == 0 || nc > 100)) continue;
      check_noncentral(
          df, nc, [=](double x) { return oracle::noncentral_chi_squared(x, df, nc); }, 1e-30);
    }
  }
  for (const double nc : {50.0, 1e4, 1e7, 1e12, 1e22}) {  // with df = 1 it is the square of a normal
    const auto truth = [=](double x) {
      const double near = (x - nc) / (std::sqrt(x) + std::sqrt(nc));
      const double far = testing::normal_cdf(-std::sqrt(x) - std::sqrt(nc));
      return oracle::Tails{testing::normal_cdf(near) - far, testing::normal_cdf(-near) + far};
    };
    check_noncentral(1, nc, truth, nc < 100 ? 1e-8 : 0);
  }
  CHECK(noncentral_gamma_quantile(0.9, 0.1, 0, 0) == 0);
}

TEST_CASE("the inverse Gaussian law") {
  const double shape = GENERATE(1e-6, 0.003, 0.2, 1.0, 30.0, 2000.0, 1e25);
  CAPTURE(shape);
  const auto truth = [=](double x) {
    if (shape < 1e20) return oracle::inverse_gaussian(x, 1, shape);
    return edgeworth((x - 1) * std::sqrt(shape), 3 / std::sqrt(shape));
  };
  // Boost's upper tail is a difference that loses a factor of about x, which is 1e8 at shape 1e-6 and level 1e-30.
  check_continuous(
      [=](double x) {
        return oracle::Tails{inverse_gaussian_cdf(x, shape), inverse_gaussian_survival(x, shape)};
      },
      [=](double p, double q) { return inverse_gaussian_quantile(p, q, shape); }, truth, shape < 0.01 ? 1e-8 : 0);
}

TEST_CASE("the quantiles of counts") {
  for (const double mean : {0.0, 1e-20, 0.01, 1.0, 7.5, 99.0, 1234.5, 1e7}) {
    CAPTURE(mean);
    check_counts([=](double p, double q) { return poisson_quantile(p, q, mean); },
                 [=](double k) { return oracle::poisson(k, mean); });
  }
  for (const double mean : {1e15, 1e22}) {
    CAPTURE(mean);
    check_counts([=](double p, double q) { return poisson_quantile(p, q, mean); },
                 [=](double k) { return edgeworth((k - mean + 0.5) / std::sqrt(mean), 1 / std::sqrt(mean)); },
                 kEdgeworthReach, kEdgeworthError);
  }
  for (const double n : {0.0, 1.0, 6.0, 1000.0, 1e6}) {
    for (const double chance : {0.0, 1e-17, 0.02, 0.5, 0.93, 1 - 1e-12, 1.0}) {
      CAPTURE(n, chance);
      check_counts([=](double p, double q) { return binomial_quantile(p, q, n, chance); },
                   [=](double k) { return oracle::binomial(k, n, chance); });
    }
  }
  // Within k^2 / n < 1e-12 of the Poisson law.
  check_counts([](double p, double q) { return binomial_quantile(p, q, 4e17, 1e-17); },
               [](double k) { return oracle::poisson(k, 4); });
  for (const double n : {1e-6, 0.3, 1.0, 12.5, 3000.0}) {
    for (const double chance : {0x1p-40, 0x1p-7, 0.5, 1 - 0x1p-30, 1.0}) {
      CAPTURE(n, chance);
      check_counts([=](double p, double q) { return negative_binomial_quantile(p, q, n, (1 - chance) / chance); },
                   [=](double k) { return oracle::negative_binomial(k, n, chance); });
    }
  }
}

TEST_CASE("the check of a tail notices an error of 1e-10") {
  const double truth = oracle::gamma(3, 2.5).lower;
  CHECK(is_between(gamma_cdf(3, 2.5), truth, truth, kTolerance));
  CHECK_FALSE(is_between(gamma_cdf(3, 2.5) + 1e-10, truth, truth, kTolerance));
}

TEST_CASE("the functions end for any arguments, and pass a NaN on") {
  const std::vector<double> any = {not_a_number(), -infinity(), -1,        0, 5e-324, 1e-300, 0.3, 1, 1e3,
                                   1e29,           1e308,       infinity()};
  for (const double x : any) {
    for (const double a : any) {
      for (const double b : any) {
        CAPTURE(x, a, b);
        const double sum = beta_cdf(x, 1 - x, a, b) + noncentral_gamma_cdf(x, a, b) + gamma_cdf(x, a) +
                           student_t_cdf(x, a) + inverse_gaussian_cdf(x, a);
        const double quantiles = beta_quantile(x, 1 - x, a, b) + noncentral_gamma_quantile(x, 1 - x, a, b) +
                                 binomial_quantile(x, 1 - x, a, b) + negative_binomial_quantile(x, 1 - x, a, b) +
                                 gamma_quantile(x, 1 - x, a) + poisson_quantile(x, 1 - x, a) +
                                 student_t_quantile(x, 1 - x, a) + inverse_gaussian_quantile(x, 1 - x, a);
        if (is_nan(x) || is_nan(a) || is_nan(b)) CHECK((is_nan(sum) && is_nan(quantiles)));
      }
    }
  }
}

TEST_CASE("valid arguments give a probability and a quantile, however extreme") {
  const std::vector<double> sizes = {1e-300, 1e-20, 0.3, 1, 150, 1e17, 1e40, 1e300};
  for (const double a : sizes) {
    for (const double b : sizes) {
      for (const double x : sizes) {
        CAPTURE(x, a, b);
        const double cdfs[] = {beta_cdf(x / (1 + x), 1 / (1 + x), a, b), noncentral_gamma_cdf(x, a, b), gamma_cdf(x, a),
                               student_t_cdf(x, a), inverse_gaussian_cdf(x, a)};
        for (const double& p : cdfs) {
          CAPTURE(&p - cdfs, p);
          CHECK((p >= 0 && p <= 1));
        }
      }
      for (const double p : {1e-200, 0.3, 0.999}) {
        CAPTURE(p, a, b);
        const double quantiles[] = {beta_quantile(p, 1 - p, a, b),
                                    noncentral_gamma_quantile(p, 1 - p, a, b),
                                    binomial_quantile(p, 1 - p, ceil(a), b / (1 + b)),
                                    negative_binomial_quantile(p, 1 - p, a, b),
                                    gamma_quantile(p, 1 - p, a),
                                    poisson_quantile(p, 1 - p, a),
                                    abs(student_t_quantile(p, 1 - p, a)),
                                    inverse_gaussian_quantile(p, 1 - p, a)};
        for (const double& x : quantiles) {
          CAPTURE(&x - quantiles);
          CHECK(x >= 0);
        }
      }
    }
  }
}

}  // namespace
}  // namespace mcsim::rng
