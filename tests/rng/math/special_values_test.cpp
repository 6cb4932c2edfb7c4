// Zeros, infinities, NaN, the ends of each domain, and the results that must be exact.
#include "rng/math.hpp"
#include "tests/rng/math/arguments.hpp"
#include "tests/support/catch.hpp"

namespace mcsim::math_test {
namespace {

/// C99 fixes the results that are zero, infinite or NaN, and those of such arguments. The others need only be close.
bool follows_c99(double ours, double theirs, bool special_argument) {
  if (special_argument || theirs == 0 || !std::isfinite(theirs)) return same(ours, theirs);
  return std::abs(ours - theirs) <= 0x1p-49 * std::abs(theirs) + kSmallest;
}

bool is_special(double x) { return x == 0 || !std::isfinite(x); }

TEST_CASE("functions of one argument follow C99 at the edges", "[math]") {
  struct Pair {
    const char* name;
    double (*ours)(double);
    long double (*theirs)(long double);
  };
#define PAIR(name)                                                                           \
  Pair {                                                                                     \
#name, [](double x) { return rng::name(x); }, [](long double x) { return std::name(x); } \
  }
  for (const Pair& pair : {PAIR(exp), PAIR(expm1), PAIR(log), PAIR(log1p), PAIR(log2), PAIR(log10), PAIR(cbrt),
                           PAIR(sin), PAIR(cos), PAIR(tan), PAIR(asin), PAIR(acos), PAIR(atan), PAIR(sinh), PAIR(cosh),
                           PAIR(tanh), PAIR(erf), PAIR(erfc), PAIR(lgamma)}) {
    for (const double x : edges()) {
      INFO(pair.name << '(' << std::hexfloat << x << ") = " << pair.ours(x) << ", not " << pair.theirs(x));
      CHECK(follows_c99(pair.ours(x), static_cast<double>(pair.theirs(x)), is_special(x)));
    }
  }
#undef PAIR
}

TEST_CASE("functions of two arguments follow C99 at the edges", "[math]") {
  for (const double x : edges()) {
    for (const double y : edges()) {
      const bool special = is_special(x) || is_special(y);
      CAPTURE(x, y);
      REQUIRE(follows_c99(rng::pow(x, y), std::pow(x, y), special));
      REQUIRE(follows_c99(rng::atan2(y, x), std::atan2(y, x), special));
      REQUIRE(follows_c99(rng::hypot(x, y), std::hypot(x, y), special));
    }
  }
}

TEST_CASE("the normal distribution's functions are right at the edges", "[math]") {
  for (const double x : edges()) {
    CAPTURE(x);
    const long double cdf = std::erfc(-x / std::sqrt(2.0L)) / 2;
    CHECK(follows_c99(rng::norm_cdf(x), static_cast<double>(cdf), is_special(x)));
    CHECK(std::isnan(rng::log_norm_cdf(x)) == std::isnan(x));
    CHECK(std::isnan(rng::norm_ppf(x)) == !(x >= 0 && x <= 1));
  }
  CHECK(rng::norm_ppf(0) == -kInfinity);
  CHECK(rng::norm_ppf(-0.0) == -kInfinity);
  CHECK(rng::norm_ppf(1) == kInfinity);
  CHECK(same(rng::norm_ppf(0.5), 0.0));
  CHECK(rng::log_norm_cdf(-kInfinity) == -kInfinity);
  CHECK(rng::log_norm_cdf(-kLargest) == -kInfinity);
  CHECK(rng::log_norm_cdf(kInfinity) == 0);
}

TEST_CASE("powers that are doubles are exact", "[math]") {
  for (int base = 2; base < 3000; ++base) {
    double power = base;
    for (int n = 1; power < 0x1p53; ++n, power *= base) {
      CAPTURE(base, n);
      REQUIRE(rng::pow(base, n) == power);
      REQUIRE(rng::pow(-base, n) == (n % 2 == 0 ? power : -power));
      REQUIRE(rng::pow(base * base, n / 2.0) == power);
      REQUIRE(rng::pow(std::ldexp(base, -1074 / n), n) == std::ldexp(power, -1074 / n * n));
    }
  }
  for (int n = -1074; n <= 1023; ++n) {
    CAPTURE(n);
    const double power = std::ldexp(1.0, n);
    REQUIRE(rng::pow(2, n) == power);
    REQUIRE(rng::pow(0.25, -n / 2.0) == power);
    REQUIRE(rng::log2(power) == n);
  }
  double power = 1;
  for (int n = 0; n <= 22; ++n, power *= 10) {
    CHECK(rng::pow(10, n) == power);
    CHECK(rng::log10(power) == n);
    CHECK(rng::log10(1 / power) == -n);
  }
  Engine engine(2);
  for (int i = 0; i < 20'000; ++i) {
    const double x = binades()(engine);
    REQUIRE(rng::pow(x, 1) == x);
  }
}

TEST_CASE("roots that are doubles are exact", "[math]") {
  for (const double scale : {0x1p-358, 1.0, 0x1p320}) {
    for (int n = 1; n < 200'000; n += 1 + n / 500) {
      const double root = n * scale;
      REQUIRE(rng::cbrt(root * root * root) == root);
      REQUIRE(rng::cbrt(-root * root * root) == -root);
    }
  }
  for (const double scale : {kSmallest, 0x1p-540, 1.0, 0x1p1000}) {
    for (int m = 2; m < 60; ++m) {
      for (int n = 1; n < m; ++n) {
        REQUIRE(rng::hypot((m * m - n * n) * scale, 2 * m * n * scale) == (m * m + n * n) * scale);
      }
    }
  }
}

TEST_CASE("lgamma is zero at 1 and 2", "[math]") {
  CHECK(same(rng::lgamma(1), 0.0));
  CHECK(same(rng::lgamma(2), 0.0));
}

}  // namespace
}  // namespace mcsim::math_test
