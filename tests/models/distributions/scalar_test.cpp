// Each form of each distribution of numbers, plain and truncated, against Boost.Math.
#include <fmt/core.h>

#include <boost/math/distributions/cauchy.hpp>
#include <boost/math/distributions/exponential.hpp>
#include <boost/math/distributions/extreme_value.hpp>
#include <boost/math/distributions/laplace.hpp>
#include <boost/math/distributions/logistic.hpp>
#include <boost/math/distributions/pareto.hpp>
#include <boost/math/distributions/triangular.hpp>
#include <boost/math/distributions/weibull.hpp>
#include <set>

#include "models/distributions/distributions.hpp"
#include "tests/models/distributions/calls.hpp"
#include "tests/rng/goodness.hpp"
#include "tests/rng/laws/oracle.hpp"
#include "tests/support/catch.hpp"

namespace mcsim::testing {
namespace {

namespace math = boost::math;

constexpr int kPaths = 10'000;
constexpr double kInf = INFINITY;

template <class Law>
Cdf cdf_of(Law law) {
  return [law](double x) { return x <= support(law).first ? 0 : x >= support(law).second ? 1 : cdf(law, x); };
}

template <class Function, class... Arguments>
Cdf lower_of(Function tails, Arguments... arguments) {
  return [=](double x) { return tails(x, arguments...).lower; };
}

Cdf moved(const Cdf& cdf, double loc, double scale) {
  return [=](double x) { return cdf((x - loc) / scale); };
}

Cdf logged(const Cdf& cdf) {
  return [=](double x) { return x > 0 ? cdf(std::log(x)) : 0; };
}

Cdf flat(double least, double most) {
  return [=](double x) { return std::clamp((x - least) / (most - least), 0.0, 1.0); };
}

Cdf whole(const Cdf& cdf) {
  return [=](double x) { return cdf(std::floor(x)); };
}

Cdf beta_on(double a, double b, double least, double most) {
  return moved([=](double x) { return oracle::beta(x, 1 - x, a, b).lower; }, least, most - least);
}

/// (1 + shape x)^(-1 / shape), of which the GEV and the GPD are made.
double power_tail(double x, double shape) { return std::pow(std::max(0.0, 1 + shape * x), -1 / shape); }

Cdf gev(double shape) {
  return moved([=](double x) { return std::exp(-power_tail(x, shape)); }, 1, 2);
}

Cdf gpd(double shape) {
  return moved([=](double x) { return x > 0 ? 1 - power_tail(x, shape) : 0; }, 1, 2);
}

Cdf weighted(const std::vector<double>& values, const std::vector<double>& weights) {
  return [=](double x) {
    double below = 0;
    double total = 0;
    for (std::size_t i = 0; i < values.size(); ++i) {
      total += weights[i];
      below += values[i] <= x ? weights[i] : 0;
    }
    return below / total;
  };
}

struct Case {
  std::string call;
  Cdf cdf;
  double lower, upper;
};

std::vector<Case> scalar_cases() {
  const double z95 = 1.6448536269514722;
  const double gumbel_scale = 2 * std::sqrt(6.0) / math::constants::pi<double>();
  const Cdf gumbel = cdf_of(math::extreme_value(1, 2));
  std::vector<double> many_values;
  std::vector<double> many_weights;
  std::vector<double> indices;
  for (int i = 0; i < 20; ++i) {
    many_values.push_back(i * 7 % 17);
    many_weights.push_back(i % 4 * i);
    indices.push_back(i);
  }
  const auto typed = [](const std::vector<double>& v) {
    return list_of(20, [&](int i) { return fmt::format("{}", v[i]); });
  };
  return {
      {"uniform()", flat(0, 1), 0.2, 0.7},
      {"uniform(-3, 5)", flat(-3, 5), -9, 1},
      {"loguniform(0.1, 1000)", logged(flat(std::log(0.1), std::log(1000))), 1, 50},
      {"randint(-2, 7)", whole(flat(-3, 7)), -0.5, 4},
      {"randint(0, 999999999)", whole(flat(-1, 999999999)), 2e8, 7e8},
      {"randint(0, 1e30)", flat(0, 1e30), 2e29, 7e29},
      {"normal()", normal_cdf, -1, 2},
      {"normal(3, sd=2)", moved(normal_cdf, 3, 2), 4, 9},
      {"normal(p5=1, p95=9)", moved(normal_cdf, 5, 4 / z95), 0, 4},
      {"lognormal(mu=1, sigma=0.5)", logged(moved(normal_cdf, 1, 0.5)), -1, 3},
      {"lognormal(mean=3, sd=6)", logged(moved(normal_cdf, std::log(9 / std::sqrt(45)), std::sqrt(std::log(5)))), 1, 8},
      {"lognormal(p5=2, p95=50)", logged(moved(normal_cdf, std::log(10), std::log(5) / z95)), 5, 30},
      {"exponential(rate=4)", cdf_of(math::exponential(4)), 0.1, 0.5},
      {"exponential(mean=4)", cdf_of(math::exponential(0.25)), -1, 5},
      {"gamma(shape=0.4, scale=3)", moved(lower_of(oracle::gamma, 0.4), 0, 3), 0.1, 2},
      {"gamma(shape=5, rate=2)", moved(lower_of(oracle::gamma, 5), 0, 0.5), 2, 4},
      {"gamma(mean=6, sd=2)", moved(lower_of(oracle::gamma, 9), 0, 2.0 / 3), 0, 6},
      {"beta(0.5, 3)", beta_on(0.5, 3, 0, 1), 0.05, 0.4},
      {"beta(2, 5, min=10, max=30)", beta_on(2, 5, 10, 30), 14, 30},
      {"triangular(1, 2, 6)", cdf_of(math::triangular(1, 2, 6)), 1.6, 4},
      {"triangular(1, 1, 6)", cdf_of(math::triangular(1, 1, 6)), 1, 3},
      {"triangular(1, 6, 6)", cdf_of(math::triangular(1, 6, 6)), 3, 6},
      {"pert(1, 2, 6)", beta_on(1.8, 4.2, 1, 6), 2, 4},
      {"pert(1, 6, 6)", beta_on(5, 1, 1, 6), 4, 5.5},
      {"student_t(0.8)", lower_of(oracle::student_t, 0.8), -3, 1},
      {"student_t(4.5, loc=1, scale=2)", moved(lower_of(oracle::student_t, 4.5), 1, 2), 2, 9},
      {"chi_squared(2.5)", moved(lower_of(oracle::gamma, 1.25), 0, 2), 1, 4},
      {"noncentral_chi_squared(3.5, 6)", lower_of(oracle::noncentral_chi_squared, 3.5, 6), 4, 12},
      {"noncentral_chi_squared(1, 2)", lower_of(oracle::noncentral_chi_squared, 1, 2), 1, 5},
      {"noncentral_chi_squared(0.3, 2)", lower_of(oracle::noncentral_chi_squared, 0.3, 2), 0.01, 3},
      {"noncentral_chi_squared(0, 3)", lower_of(oracle::noncentral_chi_squared, 0, 3), 0, 3},
      {"weibull(1.7, 3)", cdf_of(math::weibull(1.7, 3)), 1, 4},
      {"pareto(2.5, 3)", cdf_of(math::pareto(3, 2.5)), 3.5, 6},
      {"inverse_gaussian(2, 5)", lower_of(oracle::inverse_gaussian, 2, 5), 1, 3},
      {"inverse_gaussian(1e6, 0.01)", lower_of(oracle::inverse_gaussian, 1e6, 0.01), 0.01, 1},
      {"gumbel(1, 2)", gumbel, 0, 4},
      {"gumbel(mean=5, sd=2)",
       cdf_of(math::extreme_value(5 - math::constants::euler<double>() * gumbel_scale, gumbel_scale)), 4, 7},
      {"logistic(1, 2)", cdf_of(math::logistic(1, 2)), -1, 5},
      {"laplace(1, 2)", cdf_of(math::laplace(1, 2)), -1, 2},
      {"cauchy(1, 2)", cdf_of(math::cauchy(1, 2)), -1, 9},
      {"gev(1, 2, 0.4)", gev(0.4), -20, 4},
      {"gev(1, 2, -0.4)", gev(-0.4), 1, 20},
      {"gev(1, 2, 0)", gumbel, 0, 4},
      {"gev(1, 2, 1e-320)", gumbel, 0, 4},
      {"gpd(1, 2, 0.4)", gpd(0.4), -20, 4},
      {"gpd(1, 2, -0.4)", gpd(-0.4), 2, 20},
      {"gpd(1, 2, 0)", moved(cdf_of(math::exponential(1)), 1, 2), 2, 5},
      {"bernoulli(0.3)", lower_of(oracle::binomial, 1, 0.3), 0, 0.5},
      {"bernoulli(0.8)", lower_of(oracle::binomial, 1, 0.8), 1, 1},
      {"binomial(20, 0.3)", lower_of(oracle::binomial, 20, 0.3), 5, 8},
      {"poisson(3.5)", lower_of(oracle::poisson, 3.5), 1, 4},
      {"poisson(400)", lower_of(oracle::poisson, 400), 389.5, 420.5},
      {"geometric(0.2)", lower_of(oracle::negative_binomial, 1, 0.2), 2, 6},
      {"geometric(1e-17)", cdf_of(math::exponential(1e-17)), 3e16, 2e17},
      {"negative_binomial(2.5, 0.3)", lower_of(oracle::negative_binomial, 2.5, 0.3), 3, 9},
      {"negative_binomial(mean=6, dispersion=2)", lower_of(oracle::negative_binomial, 2, 0.25), 0, 5},
      {"categorical([0, 2, 0, 5, 3, 0])", weighted({1, 3, 4}, {2, 5, 3}), 1, 3},
      {"categorical([1, 0, 5, 3], values=[9, 4, -1, 2.5])", weighted({9, -1, 2.5}, {1, 5, 3}), 0, 9},
      {"categorical(" + typed(many_weights) + ")", weighted(indices, many_weights), 5, 15},
      {"categorical(" + typed(many_weights) + ", values=" + typed(many_values) + ")",
       weighted(many_values, many_weights), 3, 12},
      {"empirical([5, 1, 5, 2])", weighted({1, 2, 5}, {1, 1, 2}), 2, 5},
      {"empirical(" + typed(many_values) + ")", weighted(many_values, std::vector(20, 1.0)), 3, 12},
  };
}

std::string with_bounds(std::string call, double lower, double upper) {
  call.pop_back();
  if (lower > -kInf) call += fmt::format("{}lower={}", call.back() == '(' ? "" : ", ", lower);
  if (upper < kInf) call += fmt::format("{}upper={}", call.back() == '(' ? "" : ", ", upper);
  return call + ")";
}

void check_fit(const std::string& call, const Cdf& cdf, double lower, double upper, Numbers numbers, Route route) {
  CAPTURE(call, numbers, route);
  // A noncentral quantile costs as much as thirty others.
  const bool is_costly = call.starts_with("noncentral") && (route != Route::Sample || lower > -kInf || upper < kInf);
  const std::vector<double> sample = LoweredCall(call, numbers, route).values(is_costly ? kPaths / 5 : kPaths);
  CHECK(std::ranges::min(sample) >= lower);
  CHECK(std::ranges::max(sample) <= upper);
  CHECK(dkw_ratio(sample, cdf) < 1);
}

void check_truncated(const Case& test, double lower, double upper, Numbers numbers, Route route) {
  const double below = lower == -kInf ? 0 : test.cdf(std::nextafter(lower, -kInf));
  const double mass = (upper == kInf ? 1 : test.cdf(upper)) - below;
  const auto cdf = [&](double x) { return std::clamp((test.cdf(x) - below) / mass, 0.0, 1.0); };
  check_fit(with_bounds(test.call, lower, upper), cdf, lower, upper, numbers, route);
}

TEST_CASE("the cases name every distribution of numbers") {
  std::set<std::string> names = {"multinomial", "multivariate_normal", "unit_vector"};
  for (const Case& test : scalar_cases()) names.insert(test.call.substr(0, test.call.find('(')));
  const std::vector<std::string> all = distribution_names();
  CHECK(std::ranges::is_permutation(all, names));
}

TEST_CASE("each form is sampled from its law") {
  for (const Case& test : scalar_cases()) check_truncated(test, -kInf, kInf, Numbers::Parameters, Route::Sample);
}

TEST_CASE("each form has its law by every route, plain and truncated", "[slow]") {
  for (const Case& test : scalar_cases()) {
    check_truncated(test, -kInf, kInf, Numbers::PerPath, Route::Quantile);
    check_truncated(test, -kInf, kInf, Numbers::Parameters, Route::Score);
    check_truncated(test, test.lower, test.upper, Numbers::Parameters, Route::Sample);
    check_truncated(test, test.lower, kInf, Numbers::Literals, Route::Score);
    check_truncated(test, -kInf, test.upper, Numbers::PerPath, Route::Sample);
  }
}

TEST_CASE("a draw does not depend on where its arguments come from") {
  for (const Case& test : scalar_cases()) {
    for (const std::string& call : {test.call, with_bounds(test.call, test.lower, test.upper)}) {
      CAPTURE(call);
      const std::vector<double> expected = LoweredCall(call, Numbers::Literals).values(50);
      CHECK(LoweredCall(call, Numbers::Parameters).values(50) == expected);
      CHECK(LoweredCall(call, Numbers::PerPath).values(50) == expected);
    }
  }
}

TEST_CASE("a quantile is the least x with F(x) >= p") {
  for (const Case& test : scalar_cases()) {
    for (const double p : {1e-4, 0.03, 0.25, 0.5, 0.81, 0.9999}) {
      for (const Numbers numbers : {Numbers::Parameters, Numbers::PerPath}) {
        const double x = LoweredCall(test.call, numbers, Route::Quantile, p).values(1)[0];
        CAPTURE(test.call, p, x);
        CHECK(test.cdf(x) >= p - 1e-11);
        CHECK(test.cdf(std::nextafter(x, -kInf)) <= p + 1e-11);
      }
    }
  }
  for (const char* tie : {"bernoulli(0.5)", "randint(0, 1)", "categorical([1, 1])", "empirical([1, 0])"}) {
    CHECK(LoweredCall(tie, Numbers::Parameters, Route::Quantile, 0.5).values(1)[0] == 0);
  }
}

TEST_CASE("quantiles keep their digits in both far tails") {
  const auto is_near = [](const std::string& call, double level, double expected) {
    return std::abs(LoweredCall(call, Numbers::Parameters, Route::Quantile, level).values(1)[0] / expected - 1) < 1e-12;
  };
  const double tiny = 1e-40;
  CHECK(is_near("exponential(rate=1)", tiny, tiny));
  CHECK(is_near("exponential(rate=1)", -tiny, -std::log(tiny)));
  CHECK(is_near("gumbel(0, 1)", tiny, quantile(math::extreme_value(), tiny)));
  CHECK(is_near("gumbel(0, 1)", -tiny, -std::log(tiny)));
  CHECK(is_near("cauchy(0, 1)", -tiny, quantile(complement(math::cauchy(), tiny))));
  CHECK(is_near("logistic(0, 1)", -tiny, -std::log(tiny)));
  CHECK(is_near("triangular(0, 0, 1)", tiny, tiny / 2));
  CHECK(is_near("normal(0, 1, lower=0)", -2 * normal_cdf(-20), 20));
  CHECK(is_near("normal(0, 1, lower=31)", -normal_cdf(-31.01) / normal_cdf(-31), 31.01));
}

TEST_CASE("truncation holds far in a tail and on narrow intervals", "[slow]") {
  const auto normal_tail = [](double x) { return std::erfc(x / std::sqrt(2.0L)); };
  const auto normal_between = [=](double a, double b) -> Cdf {
    return [=](double x) {
      return static_cast<double>((normal_tail(a) - normal_tail(x)) / (normal_tail(a) - normal_tail(b)));
    };
  };
  const auto beyond = [](auto tails, double a) -> Cdf {
    return [=](double x) { return 1 - tails(x).upper / tails(a).upper; };
  };
  const Cdf exponential = cdf_of(math::exponential(1));
  const std::vector<Case> cases = {
      {"normal(0, 1)", normal_between(10, 11), 10, 11},
      {"normal(0, 1)", [=](double x) { return 1 - normal_between(10, 11)(-x); }, -11, -10},
      {"normal(0, 1)", normal_between(29.99, kInf), 29.99, kInf},
      {"normal(0, 1)", normal_between(35, kInf), 35, kInf},
      {"normal(0, 1)", normal_between(60, 60.02), 60, 60.02},
      {"normal(0, 1)", [=](double x) { return 1 - normal_between(45, kInf)(-x); }, -kInf, -45},
      {"normal(0, 1)", moved(exponential, 1e5, 1e-5), 1e5, kInf},  // to within 1 / lower^2
      {"normal(0, 1)", flat(-1e-20, 3e-20), -1e-20, 3e-20},
      {"normal(5, 1)", flat(1e-20, 3e-20), 1e-20, 3e-20},
      {"lognormal(mu=0, sigma=0.1)", logged(moved(normal_between(10 * std::log(200), kInf), 0, 0.1)), 200, kInf},
      {"exponential(rate=1)", moved(exponential, 1e6, 1), 1e6, kInf},
      {"exponential(rate=1)", flat(1e-30, 2e-30), 1e-30, 2e-30},
      {"weibull(2, 1)", [=](double x) { return exponential(x * x - 1e4); }, 100, kInf},
      {"geometric(0.5)", moved(lower_of(oracle::negative_binomial, 1, 0.5), 5000, 1), 5000, kInf},
      {"gamma(shape=2, scale=1)", beyond([](double x) { return oracle::gamma(x, 2); }, 500), 500, kInf},
      {"gamma(shape=2, scale=1)", flat(1, 1 + 1e-11), 1, 1 + 1e-11},
      {"poisson(20)", beyond([](double k) { return oracle::poisson(k, 20); }, 99), 100, kInf},
      {"poisson(1e-20)", whole(flat(0, 1)), 1, kInf},
      {"cauchy(0, 1)", cdf_of(math::pareto(1e100, 1)), 1e100, kInf},
      {"randint(0, 1e15)", whole(flat(5e14 - 1, 5e14 + 5)), 5e14, 5e14 + 5},
  };
  for (const Case& test : cases) {
    for (const Numbers numbers : {Numbers::Parameters, Numbers::PerPath}) {
      check_fit(with_bounds(test.call, test.lower, test.upper), test.cdf, test.lower, test.upper, numbers,
                Route::Sample);
    }
  }
}

TEST_CASE("the test of fit notices a wrong law") {
  const std::vector<double> sample = LoweredCall("poisson(3.5, lower=1, upper=4)", Numbers::Parameters).values(kPaths);
  const Cdf cdf = lower_of(oracle::poisson, 3.5);
  CHECK(dkw_ratio(sample, [&](double x) { return std::max(0.0, (cdf(x) - cdf(1)) / (cdf(4) - cdf(1))); }) > 1);
  CHECK(dkw_ratio(LoweredCall("normal(0.1, 1)", Numbers::Parameters).values(kPaths), normal_cdf) > 1);
}

}  // namespace
}  // namespace mcsim::testing
