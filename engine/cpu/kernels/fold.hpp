// Exact sums by error-free extraction (Rump, Ogita and Oishi, "Accurate floating-point summation", 2008). Adding a
// large constant rounds a value to a fixed unit, and the bits of that sum count the units.
#pragma once

#include "engine/cpu/kernels/strip.hpp"

namespace mcsim::cpu::MCSIM_ISA {

MCSIM_INLINE double two_to(int exponent) { return real(static_cast<u64>(exponent + 1023) << 52); }

/// Sums multiples of 2^(Top - 102) that are at most 2^Top in size, as two digits of 51 bits.
template <int Top>
class Extractor {
 public:
  MCSIM_INLINE void add(Pack x) {
    const Pack high = x + high_shift();
    high_ += bits(high);
    low_ += bits(x - (high - high_shift()) + low_shift());
  }

  /// After `size` values, each of which stood for itself times 2^exponent.
  MCSIM_INLINE Folded::Sum sum(u64 size, int exponent) const {
    u64 high = -size * bits(high_shift());
    u64 low = -size * bits(low_shift());
    for (int k = 0; k < kPackWidth; ++k) {
      high += high_[k];
      low += low_[k];
    }
    return {static_cast<i64>(high), static_cast<i64>(low), exponent + Top - 102};
  }

 private:
  MCSIM_INLINE static double high_shift() { return 3 * two_to(Top); }
  MCSIM_INLINE static double low_shift() { return 3 * two_to(Top - 51); }

  WordPack high_ = {}, low_ = {};
};

MCSIM_INLINE void find_range(const double* values, int size, Folded& folded) {
  constexpr int kChains = kFoldedMultiple / kPackWidth;  // a single one would wait on each comparison
  Pack min[kChains];
  Pack max[kChains];
  for (int c = 0; c < kChains; ++c) max[c] = -(min[c] = rng::splat<Pack>(rng::infinity()));
  Condition counts = {};
  for (const double* const end = values + size; values != end;) {
    MCSIM_UNROLL
    for (int c = 0; c < kChains; ++c, values += kPackWidth) {
      const Pack x = load(values);
      min[c] = x < min[c] ? x : min[c];
      max[c] = x > max[c] ? x : max[c];
      counts = x == x ? counts + 1 : counts;
    }
  }
  for (int c = 1; c < kChains; ++c) {
    min[0] = min[c] < min[0] ? min[c] : min[0];
    max[0] = max[c] > max[0] ? max[c] : max[0];
  }
  folded.min = min[0][0];
  folded.max = max[0][0];
  for (int k = 0; k < kPackWidth; ++k) {
    folded.min = min[0][k] < folded.min ? min[0][k] : folded.min;
    folded.max = max[0][k] > folded.max ? max[0][k] : folded.max;
    folded.count += static_cast<int>(counts[k]);
  }
}

/// Over 2 to this power, the largest value is below 4.
MCSIM_INLINE int scale_exponent(double largest) {
  const int natural = static_cast<int>(bits(rng::abs(largest)) >> 52) - 1024;
  return natural < -990 ? -990 : natural;  // the powers of two that come of it stay normal
}

/// The values are scaled to y with 2^-23 <= |y| < 4. Then y is a multiple of 2^-75, its rounded square one of 2^-98,
/// and that square's error, at most 2^-50, one of 2^-150.
inline Folded fold(double* values, int size) {
  Folded folded = {};
  find_range(values, size, folded);
  if (folded.count == 0) return folded;
  const double largest = -folded.min > folded.max ? -folded.min : folded.max;
  const int exponent = scale_exponent(largest);
  const double scale = two_to(-exponent);
  const Pack smallest = rng::splat<Pack>(two_to(exponent - 23));

  Extractor<2> sum;
  Extractor<4> squares;
  Extractor<-50> square_errors;
  int left = 0;
  for (int at = 0; at < size; at += kPackWidth) {
    const Pack x = load(values + at);
    const Pack inside = rng::abs(x) >= smallest ? x : Pack{};
    const Pack y = inside * scale;
    const Pack square = y * y;
    sum.add(y);
    squares.add(square);
    square_errors.add(rng::fma(y, y, -square));
    const u32 outside = compare<Comparison::Less>(rng::abs(inside), rng::abs(x));
    for_lanes(outside, [&](int k) { values[left++] = values[at + k]; });
  }
  folded.left = left;
  folded.sum = sum.sum(size, exponent);
  folded.squares = squares.sum(size, 2 * exponent);
  folded.square_errors = square_errors.sum(size, 2 * exponent);
  return folded;
}

MCSIM_INLINE int scale_exponent(const double* values, int size) {
  Folded range = {};
  find_range(values, size, range);
  return range.count == 0 ? 0 : scale_exponent(-range.min > range.max ? -range.min : range.max);
}

/// Each side is scaled as in fold(), so a product has the bounds of a square.
inline FoldedPairs fold_pairs(const double* first, const double* second, int size, int* left) {
  const int a_exponent = scale_exponent(first, size);
  const int b_exponent = scale_exponent(second, size);
  const auto too_small = [](Pack x, int exponent) MCSIM_LAMBDA {
    return compare<Comparison::Less>(rng::abs(x), rng::splat<Pack>(two_to(exponent - 23))) &
           compare<Comparison::NotEqual>(x, Pack{});
  };
  FoldedPairs folded = {};
  Extractor<2> a_sum;
  Extractor<2> b_sum;
  Extractor<4> products;
  Extractor<-50> product_errors;
  for (int at = 0; at < size; at += kPackWidth) {
    const Pack a = load(first + at);
    const Pack b = load(second + at);
    const u32 counted = ~compare<Comparison::Unordered>(a, b) & kWholePack;
    const u32 outside = (too_small(a, a_exponent) | too_small(b, b_exponent)) & counted;
    const Pack x = blend(counted & ~outside, a, Pack{}) * two_to(-a_exponent);
    const Pack y = blend(counted & ~outside, b, Pack{}) * two_to(-b_exponent);
    const Pack product = x * y;
    a_sum.add(x);
    b_sum.add(y);
    products.add(product);
    product_errors.add(rng::fma(x, y, -product));
    folded.count += __builtin_popcount(counted & ~outside);
    for_lanes(outside, [&](int k) { left[folded.left++] = at + k; });
  }
  folded.first = a_sum.sum(size, a_exponent);
  folded.second = b_sum.sum(size, b_exponent);
  folded.products = products.sum(size, a_exponent + b_exponent);
  folded.product_errors = product_errors.sum(size, a_exponent + b_exponent);
  return folded;
}

}  // namespace mcsim::cpu::MCSIM_ISA
