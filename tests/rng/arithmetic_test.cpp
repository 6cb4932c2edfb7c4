#include "rng/arithmetic.hpp"

#include <algorithm>
#include <cmath>
#include <random>
#include <vector>

#include "tests/support/catch.hpp"

namespace mcsim::rng {
namespace {

bool is_same_double(double a, double b) { return bits(a) == bits(b) || (is_nan(a) && is_nan(b)); }

double python_modulo(double x, double y) {
  const double left = std::fmod(x, y);
  if (left == 0) return std::copysign(0.0, y);
  return (left < 0) == (y < 0) ? left : left + y;
}

/// Exact while the quotient is well below 2^53.
double python_floor_divide(double x, double y) {
  const double left = std::fmod(x, y);
  const double toward_zero = std::round((x - left) / y);
  if (left != 0 && (left < 0) != (y < 0)) return toward_zero - 1;
  return toward_zero == 0 ? std::copysign(0.0, x / y) : toward_zero;
}

std::vector<double> awkward_numbers() {
  std::vector<double> numbers = {0, 5e-324, 1e-310, 1e-300, 1e-20,  0.1,  0.3,     0.5,     1,
                                 2, 3,      7,      24,     0x1p53, 1e22, 1.7e308, INFINITY};
  std::mt19937_64 random(1);
  for (int i = 0; i < 60; ++i) {
    numbers.push_back(real(random() % bits(infinity())));
    numbers.push_back(static_cast<double>(random() % 1000) / 10);
  }
  for (std::size_t i = numbers.size(); i-- > 0;) numbers.push_back(-numbers[i]);
  return numbers;
}

TEST_CASE("modulo and floor_divide have Python's meaning") {
  const std::vector<double> numbers = awkward_numbers();
  for (const double x : numbers) {
    for (const double y : numbers) {
      CAPTURE(x, y);
      REQUIRE(is_same_double(modulo(x, y), python_modulo(x, y)));
      if (std::abs(x / y) < 0x1p50) REQUIRE(is_same_double(floor_divide(x, y), python_floor_divide(x, y)));
    }
  }
  CHECK(floor_divide(1, 0.1) == 9);
  CHECK(floor_divide(1e300, 2) == 5e299);
  CHECK(is_nan(modulo(NAN, 1)));
  CHECK(is_nan(modulo(1, NAN)));
  CHECK(is_nan(floor_divide(NAN, 1)));
}

TEST_CASE("min, max, pos and sign pass a NaN on, in a double and in a pack") {
  const double nan = not_a_number();
  for (const double x : {-2.0, -0.0, 0.0, 3.0, infinity(), nan}) {
    for (const double y : {-2.0, -0.0, 0.0, 3.0, nan}) {
      CAPTURE(x, y);
      CHECK(is_same_double(min(x, y), is_nan(y) ? nan : std::min(x, y)));
      CHECK(is_same_double(max(x, y), is_nan(y) ? nan : std::max(x, y)));
      CHECK(is_same_double(min(splat<Pack>(x), splat<Pack>(y))[1], min(x, y)));
      CHECK(is_same_double(max(splat<Pack>(x), splat<Pack>(y))[1], max(x, y)));
    }
    CHECK(is_same_double(pos(x), max(x, 0.0)));
    CHECK(is_same_double(sign(x), x == 0 || is_nan(x) ? x : std::copysign(1.0, x)));
    CHECK(is_same_double(pos(splat<Pack>(x))[1], pos(x)));
    CHECK(is_same_double(sign(splat<Pack>(x))[1], sign(x)));
  }
}

TEST_CASE("safe_index keeps a good index and zeroes a bad one") {
  for (const double good : {0.0, 1.0, 4.0}) CHECK(safe_index(good, 5) == good);
  for (const double bad : {-0.0, -1.0, 0.5, 5.0, infinity(), not_a_number()}) CHECK(bits(safe_index(bad, 5)) == 0);
}

TEST_CASE("count_at_most agrees with upper_bound") {
  const double sorted[] = {0, 0, 1, 2, 2, 2, 3, 5, 5, 8, 9};
  for (int size = 0; size <= 11; ++size) {
    for (int half = -1; half < 20; ++half) {
      CHECK(count_at_most(sorted, size, half / 2.0) == std::upper_bound(sorted, sorted + size, half / 2.0) - sorted);
    }
    CHECK(count_at_most(sorted, size, not_a_number()) == 0);
  }
}

}  // namespace
}  // namespace mcsim::rng
