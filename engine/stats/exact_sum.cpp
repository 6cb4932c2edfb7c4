#include "engine/stats/exact_sum.hpp"

#include <algorithm>
#include <bit>
#include <limits>

namespace mcsim {
namespace {

constexpr std::int64_t kDigitMask = 0xffffffff;
constexpr std::int64_t kCarryAt = std::int64_t{1} << 61;
constexpr int kLeastExponent = -1074;

/// A finite double as mantissa * 2^exponent.
struct Parts {
  std::int64_t mantissa;
  int exponent;
};

Parts parts_of(double x) {
  const auto word = std::bit_cast<std::int64_t>(x);
  const int field = static_cast<int>(word >> 52 & 0x7ff);
  const std::int64_t magnitude = (word & 0xfffffffffffff) | (field > 0 ? std::int64_t{1} << 52 : 0);
  return {word < 0 ? -magnitude : magnitude, std::max(field, 1) - 1 + kLeastExponent};
}

int width_in_bits(UInt128 x) {
  const auto high = static_cast<std::uint64_t>(x >> 64);
  return high != 0 ? 128 - std::countl_zero(high) : 64 - std::countl_zero(static_cast<std::uint64_t>(x));
}

/// Appends the digits of sign * (the loose digits). False if that is negative, and what was appended means nothing.
bool settle_carries(const std::vector<std::int64_t>& loose, int sign, std::vector<std::uint32_t>& settled) {
  std::int64_t carry = 0;
  for (const std::int64_t digit : loose) {
    carry += sign * digit;
    settled.push_back(static_cast<std::uint32_t>(carry));
    carry >>= 32;
  }
  settled.push_back(static_cast<std::uint32_t>(carry));
  return carry >= 0;
}

}  // namespace

double nearest_double(UInt128 mantissa, int exponent) {
  if (mantissa == 0) return 0;
  const int width = width_in_bits(mantissa);
  if (width + exponent > 1024) return std::numeric_limits<double>::infinity();
  const int last_place = std::max(width + exponent - 53, kLeastExponent);
  const int dropped = last_place - exponent;
  if (dropped > width) return 0;
  std::uint64_t kept = 0;
  if (dropped <= 0) {
    kept = static_cast<std::uint64_t>(mantissa) << -dropped;
  } else {
    const UInt128 halves = mantissa >> (dropped - 1);
    const bool beyond_half = halves << (dropped - 1) != mantissa;
    kept = static_cast<std::uint64_t>(halves >> 1);
    if ((halves & 1) != 0 && (beyond_half || (kept & 1) != 0)) ++kept;
  }
  // The leading bit adds one to the exponent field, so subnormals and a carry out of the mantissa need no case.
  return std::bit_cast<double>((static_cast<std::uint64_t>(last_place - kLeastExponent) << 52) + kept);
}

void ExactSum::cover(int first_digit, int count) {
  if (digits_.empty()) lowest_digit_ = first_digit;
  if (first_digit < lowest_digit_) {
    digits_.insert(digits_.begin(), lowest_digit_ - first_digit, 0);
    lowest_digit_ = first_digit;
  }
  const int needed = first_digit + count - lowest_digit_;
  if (needed > std::ssize(digits_)) digits_.resize(needed);
}

void ExactSum::add_to_digit(int digit, std::int64_t amount) {
  std::int64_t& held = digits_[digit - lowest_digit_];
  held += amount;
  if (held > -kCarryAt && held < kCarryAt) return;
  const std::int64_t carry = held >> 32;
  held &= kDigitMask;
  cover(digit + 1, 1);
  add_to_digit(digit + 1, carry);
}

void ExactSum::add_scaled(Int128 mantissa, int exponent) {
  if (mantissa == 0) return;
  const std::int64_t sign = mantissa < 0 ? -1 : 1;
  UInt128 rest = mantissa < 0 ? -static_cast<UInt128>(mantissa) : static_cast<UInt128>(mantissa);
  const int first = exponent >> 5;
  const int shift = exponent & 31;
  const int count = (width_in_bits(rest) + shift + 31) / 32;
  cover(first, count);
  add_to_digit(first, sign * static_cast<std::uint32_t>(rest << shift));
  rest >>= 32 - shift;
  for (int i = 1; i < count; ++i, rest >>= 32) add_to_digit(first + i, sign * static_cast<std::uint32_t>(rest));
}

void ExactSum::add(double x) {
  const Parts parts = parts_of(x);
  add_scaled(parts.mantissa, parts.exponent);
}

void ExactSum::add_product(double a, double b) {
  const Parts left = parts_of(a);
  const Parts right = parts_of(b);
  add_scaled(Int128{left.mantissa} * right.mantissa, left.exponent + right.exponent);
}

void ExactSum::merge(const ExactSum& other) {
  if (&other == this) return merge(ExactSum(other));
  const int count = static_cast<int>(other.digits_.size());
  if (count > 0) cover(other.lowest_digit_, count);
  for (int i = 0; i < count; ++i) add_to_digit(other.lowest_digit_ + i, other.digits_[i]);
}

ExactSum::Canonical ExactSum::canonical() const {
  Canonical result;
  std::vector<std::uint32_t>& digits = result.digits;
  digits.reserve(digits_.size() + 1);
  if (!settle_carries(digits_, 1, digits)) {
    result.negative = true;
    digits.clear();
    settle_carries(digits_, -1, digits);
  }
  while (!digits.empty() && digits.back() == 0) digits.pop_back();
  if (digits.empty()) return {};
  const auto first = std::find_if(digits.begin(), digits.end(), [](std::uint32_t digit) { return digit != 0; });
  result.exponent = 32 * (lowest_digit_ + static_cast<int>(first - digits.begin()));
  digits.erase(digits.begin(), first);
  return result;
}

double ExactSum::value() const {
  const Canonical sum = canonical();
  const int size = static_cast<int>(sum.digits.size());
  const int left_out = std::max(0, size - 3);
  UInt128 top = 0;
  for (int i = size - 1; i >= left_out; --i) top = top << 32 | sum.digits[i];
  // Three digits hold over 64 bits, so the lowest bit can stand for all that is left out, which is not zero.
  const double magnitude = nearest_double(top | (left_out > 0 ? 1 : 0), sum.exponent + 32 * left_out);
  return sum.negative ? -magnitude : magnitude;
}

bool ExactSum::operator==(const ExactSum& other) const { return canonical() == other.canonical(); }

}  // namespace mcsim
