#include "engine/stats/exact_sum.hpp"

#include <algorithm>
#include <bit>
#include <boost/multiprecision/cpp_int.hpp>
#include <cmath>
#include <limits>
#include <random>

#include "tests/support/catch.hpp"

namespace mcsim {
namespace {

/// In units of 2^-2400, where every term is whole.
using Units = boost::multiprecision::number<boost::multiprecision::cpp_int_backend<>, boost::multiprecision::et_off>;
constexpr int kUnitBits = 2400;
constexpr double kLargest = std::numeric_limits<double>::max();
constexpr double kSmallest = std::numeric_limits<double>::denorm_min();

Units units_of(double x) {
  int exponent = 0;
  const auto mantissa = static_cast<std::int64_t>(std::ldexp(std::frexp(x, &exponent), 53));
  return Units(mantissa) * (Units(1) << (exponent - 53 + kUnitBits));
}

Units units_of(const ExactSum& sum) {
  const ExactSum::Canonical canonical = sum.canonical();
  Units units = 0;
  for (std::size_t i = canonical.digits.size(); i-- > 0;) units = (units << 32) + canonical.digits[i];
  units <<= canonical.exponent + kUnitBits;
  return canonical.negative ? -units : units;
}

bool is_nearest(double x, const Units& exact) {
  const Units error = abs(units_of(x) - exact);
  return std::ranges::all_of(std::array{std::nextafter(x, -kLargest), std::nextafter(x, kLargest)}, [&](double other) {
    const Units other_error = abs(units_of(other) - exact);
    return error < other_error || (error == other_error && (std::bit_cast<std::uint64_t>(x) & 1) == 0);
  });
}

double sum_of(std::initializer_list<double> terms) {
  ExactSum sum;
  for (const double term : terms) sum.add(term);
  return sum.value();
}

TEST_CASE("a sum is rounded once") {
  CHECK(sum_of({1e308, 1, -1e308}) == 1);
  CHECK(sum_of({kLargest, kLargest, -kLargest}) == kLargest);
  CHECK(sum_of({1, 0x1p-53}) == 1);
  CHECK(sum_of({1 + 0x1p-52, 0x1p-53}) == 1 + 0x1p-51);
  CHECK(sum_of({1, 0x1p-53, kSmallest}) == 1 + 0x1p-52);
  CHECK(sum_of({-1 - 0x1p-52, -0x1p-53, kSmallest}) == -1 - 0x1p-52);
  CHECK(sum_of({0x1p-1022, -kSmallest}) == std::nextafter(0x1p-1022, 0));
  CHECK(sum_of({kLargest, 0x1p969}) == kLargest);
  CHECK(sum_of({-kLargest, -0x1p970}) == -std::numeric_limits<double>::infinity());
  CHECK_FALSE(std::signbit(sum_of({-0.0, -1, 1})));
}

TEST_CASE("products below the least double still count") {
  ExactSum sum;
  sum.add_product(kSmallest, 0.5);
  CHECK(sum.value() == 0);
  sum.add_product(kSmallest, kSmallest);
  CHECK(sum.value() == kSmallest);
}

TEST_CASE("sums of values and products agree with big integers, in any grouping") {
  std::mt19937_64 random(1);
  for (int trial = 0; trial < 300; ++trial) {
    const int centre = static_cast<int>(random() % 1500) - 1100;
    const auto draw = [&] {
      const int exponent =
          trial % 2 == 0 ? centre + static_cast<int>(random() % 8) : static_cast<int>(random() % 1500) - 1100;
      return std::ldexp(static_cast<double>(static_cast<std::int64_t>(random()) >> (random() % 64)), exponent);
    };
    ExactSum whole;
    std::array<ExactSum, 3> parts;
    Units exact = 0;
    for (int i = 0; i < 30; ++i) {
      const double a = draw();
      const double b = trial % 3 == 0 ? draw() : 1;
      whole.add_product(a, b);
      ExactSum& part = parts[random() % 3];
      b == 1 ? part.add(a) : part.add_product(b, a);
      exact += units_of(a) * units_of(b) / (Units(1) << kUnitBits);
    }
    parts[2].merge(parts[0]);
    parts[1].merge(parts[2]);
    REQUIRE(units_of(whole) == exact);
    REQUIRE(parts[1] == whole);
    REQUIRE(is_nearest(whole.value(), exact));
    parts[1].add_product(kSmallest, kSmallest);
    REQUIRE_FALSE(parts[1] == whole);
  }
}

TEST_CASE("the widest mantissas fit at every exponent, and carries are not lost") {
  const auto most = static_cast<Int128>(~UInt128{0} >> 1);
  for (const Int128 mantissa : {most, -most - 1, Int128{-1}}) {
    for (const int exponent : {-2300, -33, -32, -1, 0, 31, 2200}) {
      ExactSum sum;
      sum.add_scaled(mantissa, exponent);
      for (int doubling = 0; doubling < 100; ++doubling) sum.merge(sum);
      CHECK(units_of(sum) == Units(mantissa) * (Units(1) << (exponent + kUnitBits + 100)));
    }
  }
}

}  // namespace
}  // namespace mcsim
