// The error bounds. Each is checked on many arguments against the C library's long double, which has 11 bits to spare,
// and against Boost.Multiprecision on the first of them, on the worst of them and on the hard ones.
// `test_rng_math [survey]` tries 100 times as many and prints the worst errors.
#include <boost/math/special_functions/erf.hpp>
#include <boost/math/special_functions/gamma.hpp>
#include <boost/multiprecision/cpp_bin_float.hpp>
#include <cstdio>
#include <numbers>

#include "rng/math.hpp"
#include "tests/rng/math/arguments.hpp"
#include "tests/support/catch.hpp"

namespace mcsim::math_test {
namespace {

using Long = long double;
using Big = boost::multiprecision::cpp_bin_float_50;

/// The reference functions, for both Long and Big.
namespace oracle {

using std::abs, std::sqrt;
using std::acos, std::asin, std::atan, std::atan2, std::cbrt, std::cos, std::cosh, std::erf, std::erfc, std::exp;
using std::expm1, std::hypot, std::lgamma, std::log, std::log10, std::log1p, std::log2, std::pow, std::sin, std::sinh;
using std::tan, std::tanh;

/// Boost's own reduction works at the precision of its argument, too little for a huge one.
Big within_a_turn(const Big& x) {
  using Huge = boost::multiprecision::number<boost::multiprecision::cpp_bin_float<400>, boost::multiprecision::et_off>;
  static const Huge turn = 2 * boost::math::constants::pi<Huge>();
  const Huge angle = static_cast<double>(x);
  return Big(Huge(angle - turn * floor(angle / turn + 0.5)).str(50));
}
Long within_a_turn(Long x) { return x; }

Big norm_cdf(const Big& x) { return erfc(-x / sqrt(Big(2))) / 2; }
Long norm_cdf(Long x) {
  const Long z = -x / std::numbers::sqrt2_v<Long>;
  const Long square = z * z;
  const Long rounding = std::fma(z, z, -square) + std::fma(x, -x / 2, square);  // z^2 - x^2 / 2, which a tail magnifies
  return std::erfc(z) / 2 * (z > 1 ? 1 + rounding : 1);
}

template <class T>
T log_norm_cdf(const T& x) {
  if (x > -100) return x > 0 ? log1p(-norm_cdf(-x)) : log(norm_cdf(x));
  const T y = 1 / (x * x);  // the asymptotic series of Mills's ratio
  const T series = 1 - y * (1 - 3 * y * (1 - 5 * y * (1 - 7 * y)));
  return -x * x / 2 + log(series / (-x * boost::math::constants::root_two_pi<T>()));
}

/// One Newton step from our own result, which squares its error.
template <class T>
T norm_ppf(const T& p) {
  const T x = rng::norm_ppf(static_cast<double>(p));
  const T excess = abs(x) < 1 ? erf(x / sqrt(T(2))) / 2 - (p - 0.5) : x < 0 ? norm_cdf(x) - p : 1 - p - norm_cdf(-x);
  return x - excess * exp(x * x / 2) * boost::math::constants::root_two_pi<T>();
}

}  // namespace oracle

struct Point {
  double x = 0, y = 0;
};

struct Region {
  Source x;
  std::function<double(Engine&, double x)> y = [](Engine&, double) { return 0.0; };
};

struct Claim {
  const char* name;
  double (*ours)(double, double);
  Long (*quick)(Long, Long);
  Big (*precise)(const Big&, const Big&);
  double bound;
  std::vector<Region> regions;
  std::vector<Point> hard = {};
  double least_size = 0;  // smaller results are measured in the ULP of this one
};

// The first four members of a Claim, from two expressions in x and y.
// clang-format off
#define COMPARE(ours, reference) #ours,                                                        \
    [](double x, [[maybe_unused]] double y) { return rng::ours; },                             \
    [](Long x, [[maybe_unused]] Long y) -> Long { using namespace oracle; return reference; }, \
    [](const Big& x, [[maybe_unused]] const Big& y) -> Big { using namespace oracle; return reference; }
// clang-format on
#define SAME_NAME(call) COMPARE(call, call)

Region independent(const Source& x, const Source& y) {
  return {x, [y](Engine& engine, double) { return y(engine); }};
}

/// The exponents for which ln x^y is uniform on [low, high].
Region powers(const Source& x, double low, double high) {
  return {x, [=](Engine& engine, double base) { return base == 1 ? 1 : uniform(low, high)(engine) / std::log(base); }};
}

std::vector<Claim> claims() {
  constexpr Long kHalfPi = std::numbers::pi_v<Long> / 2;
  const Source any = either_sign(binades());
  const Source small = either_sign(binades(0x1p-60, 1));
  const std::vector<Region> growths = {{small}, {uniform(-1.1, 1.1)}, {uniform(-40, 40)}, {uniform(-750, 712)}};
  const std::vector<Region> positives = {{binades()}, {binades(kSmallest, 0x1p-1020)}, {uniform(0.3, 3)}, {around(1)}};
  const std::vector<Region> angles = {{any}, {uniform(-7, 7)}, {binades(1, 0x1p24)}, {multiples(kHalfPi, 0x1p24)}};
  const std::vector<Point> near_poles = {{0x1.6ac5b262ca1ffp849}, {0x1.6c6cbc45dc8dep5}, {1e22}, {kLargest}, {0x1p20}};
  const std::vector<Region> sines = {
      {uniform(-1, 1)}, {binades(kSmallest, 1)}, {either_sign(one_minus(binades(0x1p-53, 1)))}};
  const Source tiny = binades(kSmallest, 0x1p-1000);
  const Source huge = binades(0x1p1000, kLargest);
  const std::vector<Region> planes = {independent(any, any), independent(uniform(-2, 2), uniform(-2, 2)),
                                      independent(small, small), independent(tiny, tiny), independent(huge, huge)};
  return {
      {SAME_NAME(exp(x)), 1, growths, {{709.782712893384}, {-745.1332191019411}, {-708.4}}},
      {SAME_NAME(expm1(x)), 1, growths, {{709.782712893384}}},
      {SAME_NAME(log(x)), 1, positives},
      {SAME_NAME(log1p(x)), 1, {{small}, {binades()}, {uniform(-1, 2)}, {negative(one_minus(binades(0x1p-53, 1)))}}},
      {SAME_NAME(log2(x)), 1, positives},
      {SAME_NAME(log10(x)), 1, positives},
      {SAME_NAME(pow(x, y)),
       1,
       {powers(binades(), -750, 712), powers(uniform(0.6, 1.5), -750, 712), powers(around(1), -750, 712),
        independent(uniform(0, 10), uniform(-10, 10)), independent(uniform(-10, 0), either_sign(multiples(1, 300)))}},
      {SAME_NAME(cbrt(x)), 1, {{any}, {uniform(-8, 8)}}},
      {COMPARE(hypot(x, y), sqrt(x * x + y * y)), 1, planes},
      {COMPARE(sin(x), sin(within_a_turn(x))), 1.5, angles, near_poles},
      {COMPARE(cos(x), cos(within_a_turn(x))), 1.5, angles, near_poles},
      {COMPARE(tan(x), tan(within_a_turn(x))), 1, angles, near_poles},
      {SAME_NAME(asin(x)), 1, sines},
      {SAME_NAME(acos(x)), 1, sines},
      {SAME_NAME(atan(x)), 1, {{any}, {uniform(-4, 4)}, {binades(0x1p-62, 0x1p62)}}},
      {SAME_NAME(atan2(y, x)), 1, planes},
      {SAME_NAME(sinh(x)), 1, growths, {{710.4758600739439}}},
      {SAME_NAME(cosh(x)), 1, growths, {{710.4758600739439}}},
      {SAME_NAME(tanh(x)), 1, growths},
      {SAME_NAME(erf(x)), 1.5, {{small}, {tiny}, {uniform(-1.5, 1.5)}, {uniform(-7, 7)}}},
      {SAME_NAME(erfc(x)), 2, {{small}, {uniform(0, 2)}, {uniform(-7, 7)}, {uniform(0, 28)}}},
      {SAME_NAME(norm_cdf(x)), 2, {{small}, {uniform(-3, 0)}, {uniform(-9, 9)}, {uniform(-39, 0)}}},
      {SAME_NAME(log_norm_cdf(x)),
       3,
       {{small}, {uniform(-3, 3)}, {uniform(-200, 39)}, {negative(binades(1, 0x1p514))}}},
      {SAME_NAME(norm_ppf(x)),
       3,
       {{uniform(0, 1)},
        {binades(kSmallest, 0.5)},
        {binades(0x1p-16, 0.5)},
        {around(0.5)},
        {one_minus(binades(0x1p-53, 0.5))}},
       {{kSmallest}, {0x1p-11}, {1 - 0x1p-11}}},
      {SAME_NAME(lgamma(x)), 2, {{binades()}, {uniform(-0.5, 3)}, {uniform(2, 20)}, {around(1)}, {around(2)}}},
      {"lgamma(x <= -1/2)",
       [](double x, double) { return rng::lgamma(x); },
       [](Long x, Long) { return std::lgamma(x); },
       [](const Big& x, const Big&) -> Big { return lgamma(x); },
       2,
       {{uniform(-20, -0.5)}, {negative(binades(1, 0x1p24))}, {around(-2.4570247382208006)}},
       {{-0.5}, {-3 + 0x1p-51}, {0.5 - 0x1p52}},
       1},
  };
}

/// In units of the last place of `truth`. A result that should overflow must be infinite.
template <class T>
double ulp_error(double result, const T& truth, double least_size = 0) {
  using std::abs;
  const auto rounded = static_cast<double>(truth);
  if (!std::isfinite(rounded) || !std::isfinite(result)) return result == rounded ? 0 : kInfinity;
  const int exponent = std::ilogb(std::max({std::abs(static_cast<Long>(truth)), Long{least_size}, 0x1p-1022L}));
  return static_cast<double>(abs(result - truth) / std::ldexp(1.0, exponent - 52));
}

struct Worst {
  double error = -1;
  Point at;

  void update(double candidate, Point point) {
    if (candidate > error) *this = {candidate, point};
  }
};

Worst worst_error(const Claim& claim, int count) {
  constexpr int kPreciseCount = 200;
  Engine engine(1);
  Worst overall;
  std::vector<Point> precise_points = claim.hard;
  for (const Region& region : claim.regions) {
    Worst worst;
    for (int i = 0; i < count; ++i) {
      const double x = region.x(engine);
      const double y = region.y(engine, x);
      worst.update(ulp_error(claim.ours(x, y), claim.quick(x, y), claim.least_size), {x, y});
      if (i < kPreciseCount) precise_points.push_back({x, y});
    }
    precise_points.push_back(worst.at);
    overall.update(worst.error, worst.at);
  }
  for (const auto [x, y] : precise_points) {
    overall.update(ulp_error(claim.ours(x, y), claim.precise(x, y), claim.least_size), {x, y});
  }
  return overall;
}

TEST_CASE("every function keeps its error bound", "[math][slow]") {
  for (const Claim& claim : claims()) {
    const Worst worst = worst_error(claim, 100'000);
    INFO(claim.name << " at " << std::hexfloat << worst.at.x << ", " << worst.at.y);
    CHECK(worst.error <= claim.bound);
  }
}

TEST_CASE("a function that is slightly off breaks its bound", "[math]") {
  Claim claim = claims().front();
  claim.ours = [](double x, double) { return std::nextafter(rng::exp(x), 0.0); };
  claim.regions = {{uniform(-1, 1)}};
  claim.hard.clear();
  CHECK(worst_error(claim, 100).error > claim.bound);
  CHECK(ulp_error(1 + 0x1p-51, Big(1)) == 2);
  CHECK(ulp_error(kNan, Big(1)) == kInfinity);
}

TEST_CASE("the worst errors of a long search", "[.][survey]") {
  for (const Claim& claim : claims()) {
    const Worst worst = worst_error(claim, 10'000'000);
    std::printf("%-18s %.3f ULP at x = %a, y = %a\n", claim.name, worst.error, worst.at.x, worst.at.y);
    CHECK(worst.error <= claim.bound);
  }
}

}  // namespace
}  // namespace mcsim::math_test
