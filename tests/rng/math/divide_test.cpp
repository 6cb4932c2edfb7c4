#include <cmath>
#include <random>

#include "rng/arithmetic.hpp"
#include "rng/math.hpp"
#include "tests/support/catch.hpp"

namespace mcsim::rng {
namespace {

bool divides_exactly(double x, double d) {
  const bool is_inverted = abs(d) > 1 / kLargestInverted && abs(d) < kLargestInverted;
  const double inverse = is_inverted ? 1 / d : not_a_number();
  const auto is_right = [&](double q) { return is_nan(x / d) ? is_nan(q) : bits(q) == bits(x / d); };
  return is_right(divide_by(x, d, inverse)) &&
         (!divide_by_is_ordinary(x, d, inverse) || is_right(divide_by_core(x, d, inverse)));
}

TEST_CASE("divide_by is division, for special values and for any bits") {
  const double sizes[] = {0, 5e-324,    1e-310,  0x1p-900,  0x1.1p-400, 0.1,        1,
                          3, 2 - 2e-16, 0x1p399, 0x1.1p400, 1.7e308,    infinity(), not_a_number()};
  int wrong = 0;
  for (const double x : sizes) {
    for (const double d : sizes) {
      wrong += !(divides_exactly(x, d) && divides_exactly(-x, d) && divides_exactly(x, -d) && divides_exactly(-x, -d));
    }
  }
  std::mt19937_64 random(1);
  for (int i = 0; i < 300'000; ++i) {
    const double x = real(random());
    wrong += !divides_exactly(x, real(random()));
  }
  CHECK(wrong == 0);
}

TEST_CASE("divide_by rounds the quotients that lie closest to a tie") {
  // x / d is within a few 2^-107 of the tie m / 2^54 if m d = 2^54 x + k for a small k, which fixes m for an odd d.
  std::mt19937_64 random(2);
  int tried = 0;
  int wrong = 0;
  int wrong_uncorrected = 0;
  for (int i = 0; i < 100'000; ++i) {
    const u64 d = i < 1000 ? (1ULL << 53) - 1 - 2ULL * i : random() >> 11 | 1ULL << 52 | 1;
    u64 inverse = d;  // modulo 2^64, by Newton's method
    for (int k = 0; k < 5; ++k) inverse *= 2 - d * inverse;
    for (const i64 k : {-3, -1, 1, 3}) {
      for (const int shift : {53, 54}) {
        const u64 m = (inverse * k & ((1ULL << shift) - 1)) | (shift == 53 ? 1ULL << 53 : 0);
        const auto x = static_cast<double>(static_cast<u64>((static_cast<__int128>(m) * d - k) >> shift));
        const auto divisor = static_cast<double>(d);
        ++tried;
        wrong += !divides_exactly(x, divisor);
        wrong_uncorrected += x * (1 / divisor) != x / divisor;
      }
    }
  }
  CHECK(wrong == 0);
  CHECK(wrong_uncorrected > tried / 4);
}

TEST_CASE("cos_turns is within its bound, and never beyond 1") {
  std::mt19937_64 random(3);
  long double worst = 0;
  double largest = 0;
  for (int i = 0; i < 100'000; ++i) {
    const double u = static_cast<double>(random() >> 11) * 0x1p-53;
    for (const double x : {u - 0.5, u * 1e-8, 0.5 - u * 1e-8}) {
      worst = std::max(worst, std::abs(cos_turns(x) - std::cos(2 * std::acos(-1.0L) * x)));
      largest = std::max(largest, abs(cos_turns(x)));
    }
  }
  CHECK(worst < 1e-15);
  CHECK(largest <= 1);
}

TEST_CASE("whole_part is always a count") {
  for (const double x : {-infinity(), -2.5, -0.0, 0.99, not_a_number()}) CHECK(whole_part(x) == 0);
  CHECK(whole_part(7) == 7);
  CHECK(whole_part(7.99) == 7);
  CHECK(whole_part(infinity()) == 1 << 30);
}

}  // namespace
}  // namespace mcsim::rng
