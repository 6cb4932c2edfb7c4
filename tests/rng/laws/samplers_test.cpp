// The samplers that reject.
#include "rng/laws.hpp"
#include "rng/ziggurat_tables.hpp"
#include "tests/rng/goodness.hpp"
#include "tests/rng/laws/oracle.hpp"
#include "tests/support/catch.hpp"

namespace mcsim::rng {
namespace {

template <class Sampler, class... Arguments>
double draw_at(int path, Sampler sampler, Arguments... arguments) {
  static const Key key = expand_key(6);
  Attempts attempts(key, {static_cast<u64>(path), 0, 0});
  return sampler(attempts, ziggurats(), arguments...);
}

template <class Sampler, class... Arguments>
std::vector<double> draws_of(Sampler sampler, Arguments... arguments) {
  std::vector<double> sample(100'000);
  for (std::size_t i = 0; i < sample.size(); ++i) sample[i] = draw_at(static_cast<int>(i), sampler, arguments...);
  return sample;
}

/// For laws with much of their mass below the least double: all below 1e-300 counts as that.
double dkw_ratio_above_underflow(std::vector<double> sample, const testing::Cdf& cdf) {
  for (double& x : sample) x = max(x, 1e-300);
  return testing::dkw_ratio(sample, [&](double x) { return x < 1e-300 ? 0 : cdf(x); });
}

/// With a variance of 1e12 or more, these laws are within 1e-6 of the normal (Berry and Esseen).
testing::Cdf normal_with(double mean, double variance) {
  return [=](double x) { return testing::normal_cdf((x - mean) / std::sqrt(variance)); };
}

TEST_CASE("gamma draws") {
  for (const double a : {0.001, 0.05, 0.5, 0.999, 1.0, 1.3, 4.0, 60.0, 1e5}) {
    CAPTURE(a);
    CHECK(dkw_ratio_above_underflow(draws_of(sample_gamma, a), [=](double x) { return oracle::gamma(x, a).lower; }) <
          1);
  }
  for (const double a : {1e12, 1e24}) CHECK(testing::dkw_ratio(draws_of(sample_gamma, a), normal_with(a, a)) < 1);
  CHECK(testing::dkw_ratio(draws_of(sample_gamma, 1.05), [](double x) { return oracle::gamma(x, 1).lower; }) > 1);
  CHECK(draw_at(0, sample_gamma, 0) == 0);
}

TEST_CASE("beta draws") {
  for (const double a : {0.001, 0.6, 3.0, 500.0}) {
    for (const double b : {0.001, 0.004, 1.0, 40.0}) {
      CAPTURE(a, b);
      CHECK(dkw_ratio_above_underflow(draws_of(sample_beta, a, b),
                                      [=](double x) { return oracle::beta(x, 1 - x, a, b).lower; }) < 1);
    }
  }
  CHECK(testing::dkw_ratio(draws_of(sample_beta, 1e12, 3e12), normal_with(0.25, 0.1875 / 4e12)) < 1);
  CHECK(testing::dkw_ratio(draws_of(sample_beta, 1e-310, 3e-310), [](double x) {
          return x < 0 ? 0 : x < 1 ? 0.75 : 1;
        }) < 1);
}

TEST_CASE("Student draws overflow only where the law does") {
  const auto student = [](Attempts& attempts, const Ziggurats& tables, double df) {
    const double z = normal(tables.normal, attempts.next().first, attempts);
    return z * sample_student_scale(attempts, tables, df);
  };
  for (const double df : {0.01, 0.7, 2.0, 9.5}) {
    CAPTURE(df);
    CHECK(testing::dkw_ratio(draws_of(student, df), [=](double t) { return oracle::student_t(t, df).lower; }) < 1);
  }
}

TEST_CASE("Poisson draws") {
  for (const double mean : {0.0, 0.02, 0.9, 1.0, 12.3, 29.99, 30.0, 77.7, 1e6}) {
    CAPTURE(mean);
    CHECK(testing::dkw_ratio(draws_of(sample_poisson, mean), [=](double k) { return oracle::poisson(k, mean).lower; }) <
          1);
  }
  for (const double mean : {1e12, 1e15, 1e24})
    CHECK(testing::dkw_ratio(draws_of(sample_poisson, mean), normal_with(mean, mean)) < 1);
  CHECK(testing::dkw_ratio(draws_of(sample_poisson, 1e15), normal_with(1e15, 1.2e15)) > 1);
}

TEST_CASE("binomial draws") {
  for (const double n : {0.0, 1.0, 7.0, 59.0, 60.0, 1000.0, 1e6}) {
    for (const double p : {0.0, 0.031, 0.5, 0.8, 1.0}) {
      CAPTURE(n, p);
      CHECK(testing::dkw_ratio(draws_of(sample_binomial, n, p),
                               [=](double k) { return oracle::binomial(k, n, p).lower; }) < 1);
    }
  }
  // Within p of the Poisson law (Le Cam).
  for (const double n : {4e17, 9e18}) {
    CHECK(testing::dkw_ratio(draws_of(sample_binomial, n, 1e-17),
                             [=](double k) { return oracle::poisson(k, n * 1e-17).lower; }) < 1);
  }
  const auto nearly_all = [](double k) { return oracle::poisson(0x1p45 - std::floor(k) - 1, 64).upper; };
  CHECK(testing::dkw_ratio(draws_of(sample_binomial, 0x1p45, 1 - 0x1p-39), nearly_all) < 1);
  CHECK(testing::dkw_ratio(draws_of(sample_binomial, 1e20, 0.3), normal_with(3e19, 2.1e19)) < 1);
}

TEST_CASE("each count has its own probability") {
  const auto fit = [](const std::function<double(int)>& draw, int first, int last, const testing::Cdf& cdf) {
    std::vector<double> edges;
    for (int k = first; k <= last; ++k) edges.push_back(k);
    return testing::chi_squared_ratio(1'000'000, draw, edges, cdf);
  };
  const auto poisson = [](int i) { return draw_at(i, sample_poisson, 31.4); };
  const auto binomial = [](int i) { return draw_at(i, sample_binomial, 77, 0.4); };
  CHECK(fit(poisson, 12, 54, [](double k) { return oracle::poisson(k, 31.4).lower; }) < 1);
  CHECK(fit(poisson, 12, 54, [](double k) { return oracle::poisson(k, 31.5).lower; }) > 1);
  CHECK(fit(binomial, 15, 47, [](double k) { return oracle::binomial(k, 77, 0.4).lower; }) < 1);
}

/// Transformed rejection is exact if the chance to accept is at most 1, and at least the squeeze where that is used.
template <class Candidates>
bool is_valid_hat(const Candidates& law) {
  for (int i = -999; i <= 999; ++i) {
    const double u = i * 0.0005;
    const double chance = law.height(law.hat.offset(u)) * law.hat.stretch(u);
    if (!(chance <= 1) || (abs(u) <= 0.43 && chance < law.hat.squeeze)) {
      UNSCOPED_INFO("u = " << u << ", chance = " << chance << ", squeeze = " << law.hat.squeeze);
      return false;
    }
  }
  return true;
}

TEST_CASE("the hats cover the laws, and the squeezes stay under them", "[slow]") {
  for (int i = 0; i < 400; ++i) {
    const double mean = laws::kInversionLimit + 0.137 * i + std::pow(1.1, i) - 1;
    CAPTURE(mean);
    CHECK(is_valid_hat(laws::PoissonCandidates(mean)));
    for (const double p : {1e-17, 0.1, 0.37, 0.5}) {
      CAPTURE(p);
      CHECK(is_valid_hat(laws::BinomialCandidates(std::ceil(mean / p), p)));
    }
  }
}

TEST_CASE("whole numbers are uniform over a big range, in their high and their low bits") {
  const double most = 0x1.8p52;
  std::vector<double> sample = draws_of(sample_whole, -most, most);
  CHECK(testing::dkw_ratio(sample, [=](double x) { return 0.5 + 0.5 * x / most; }) < 1);
  for (double& x : sample) x = modulo(x, 6);
  CHECK(testing::dkw_ratio(sample, [](double k) { return (std::floor(k) + 1) / 6; }) < 1);
  CHECK(testing::dkw_ratio(draws_of(sample_whole, 3, 7), [](double k) { return (std::floor(k) - 2) / 5; }) < 1);
}

TEST_CASE("the samplers end for any arguments, with a NaN exactly outside their domain") {
  const std::vector<double> any = {not_a_number(), -infinity(), -1, 0, 1e-310, 0.3, 1, 1e3, 1e40, 1e307, infinity()};
  for (const double a : any) {
    const bool is_size = a >= 0 && a < infinity();
    CAPTURE(a);
    CHECK(is_nan(draw_at(0, sample_gamma, a)) != is_size);
    CHECK(is_nan(draw_at(0, sample_poisson, a)) != is_size);
    CHECK(is_nan(draw_at(0, sample_student_scale, a)) != (is_size && a > 0));
    for (const double b : any) {
      CAPTURE(b);
      CHECK(is_nan(draw_at(0, sample_beta, a, b)) != (laws::is_positive(a) && laws::is_positive(b)));
      CHECK(is_nan(draw_at(0, sample_binomial, a, b)) != (is_size && a == floor(a) && b >= 0 && b <= 1));
      CHECK(is_nan(draw_at(0, sample_whole, a, b)) != (a > -0x1p62 && a <= b && b < 0x1p62));
    }
  }
}

}  // namespace
}  // namespace mcsim::rng
