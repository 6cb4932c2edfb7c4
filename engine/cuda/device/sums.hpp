// Exact sums on the device. Most values are split without error over a few doubles in registers (Rump, Ogita and
// Oishi, "Accurate floating-point summation", 2008); those, and all other values, end in the digits of ColumnWords.
#pragma once

#include "engine/cuda/device/launch.hpp"
#include "rng/scalar.hpp"

namespace mcsim::cuda {

inline constexpr u32 kAllLanes = 0xffffffffU;

MCSIM_INLINE u32 lane() { return threadIdx.x % kWarp; }

/// In every lane.
MCSIM_INLINE u64 warp_sum(u64 x) {
  MCSIM_UNROLL
  for (int distance = kWarp / 2; distance > 0; distance /= 2) x += __shfl_xor_sync(kAllLanes, x, distance);
  return x;
}

/// Sorts as x does, and is never 0.
MCSIM_INLINE u64 order_key(double x) { return x < 0 ? ~rng::bits(x) : rng::bits(x) | 1ULL << 63; }

/// Adds or subtracts (high:low) * 2^position.
MCSIM_CALLED void add_to_digits(u64* digits, int position, u64 high, u64 low, bool negative) {
  const int shift = position % 32;
  u32 below = 0;
  for (u64* digit = digits + position / 32; (high | low | below) != 0; ++digit) {
    const u64 part = __funnelshift_l(below, static_cast<u32>(low), shift);
    if (part != 0) atomicAdd(digit, negative ? -part : part);
    below = static_cast<u32>(low);
    low = low >> 32 | high << 32;
    high >>= 32;
  }
}

/// The size of a finite double, as mantissa * 2^position of the least subnormal.
struct Magnitude {
  u64 mantissa;
  int position;
};

MCSIM_INLINE Magnitude magnitude_of(double x) {
  const int exponent = static_cast<int>(rng::bits(x) >> 52 & 0x7ff);
  return {(rng::bits(x) & ((1ULL << 52) - 1)) | (exponent == 0 ? 0 : 1ULL << 52), exponent == 0 ? 0 : exponent - 1};
}

MCSIM_INLINE void add_to_sum(ColumnWords& column, double x) {
  const Magnitude a = magnitude_of(x);
  add_to_digits(column.word + ColumnWords::kSum, a.position, 0, a.mantissa, x < 0);
}

MCSIM_INLINE void add_to_squares(ColumnWords& column, double x, double y) {
  const Magnitude a = magnitude_of(x);
  const Magnitude b = magnitude_of(y);
  add_to_digits(column.word + ColumnWords::kSquares, a.position + b.position, __umul64hi(a.mantissa, b.mantissa),
                a.mantissa * b.mantissa, (x < 0) != (y < 0));
}

/// Adds any finite x to the sum and to the squares.
MCSIM_INLINE void add_to_sums(ColumnWords& column, double x) {
  add_to_sum(column, x);
  add_to_squares(column, x, x);
}

MCSIM_INLINE void widen_extremes(ColumnWords& column, double low, double high) {
  atomicMax(column.word + ColumnWords::kHighest, order_key(high));
  atomicMax(column.word + ColumnWords::kMinusLowest, order_key(-low));
}

/// A block gathers in shared memory. These two are called by all of its threads.
MCSIM_INLINE void clear_column(ColumnWords& gathered) {
  for (u32 i = threadIdx.x; i < ColumnWords::kSize; i += kBlockThreads) gathered.word[i] = 0;
}

MCSIM_INLINE void merge_column(ColumnWords& column, const ColumnWords& gathered) {
  for (u32 i = threadIdx.x; i < ColumnWords::kSize; i += kBlockThreads) {
    if (gathered.word[i] == 0) continue;
    if (i < ColumnWords::kHighest) {
      atomicAdd(column.word + i, gathered.word[i]);
    } else {
      atomicMax(column.word + i, gathered.word[i]);
    }
  }
}

/// Adds units * 2^position from every lane of the warp.
MCSIM_CALLED void add_warp_to_digits(u64* digits, int position, i64 units) {
  const i64 total = static_cast<i64>(warp_sum(units));
  if (lane() == 0) add_to_digits(digits, position, 0, total < 0 ? -total : total, total < 0);
}

/// Sums 2^kWindowTermsLog2 terms, each at most 2^top in size. Each level starts at 1.5 * 2^52 of its units, so it
/// rounds a term to whole units and hands the rest down. The sum is exact if every term is a multiple of the last unit.
template <int kLevels>
class Cascade {
 public:
  static constexpr int kLevelBits = 52 - kWindowTermsLog2;
  /// The last unit is 2^(top - kDepth).
  static constexpr int kDepth = kLevels * kLevelBits - 1;

  MCSIM_INLINE explicit Cascade(int top) : top_(top) {
    MCSIM_UNROLL
    for (int i = 0; i < kLevels; ++i) level_[i] = rng::real(start_bits(i));
  }

  MCSIM_INLINE void add(double x) {
    MCSIM_UNROLL
    for (double& level : level_) {
      const double sum = level + x;
      x -= sum - level;
      level = sum;
    }
  }

  /// Called by a whole warp with one top. The first digit counts units of 2^lowest.
  MCSIM_INLINE void add_to(u64* digits, int lowest) const {
    MCSIM_UNROLL
    for (int i = 0; i < kLevels; ++i) {
      add_warp_to_digits(digits, unit(i) - lowest, static_cast<i64>(rng::bits(level_[i]) - start_bits(i)));
    }
  }

 private:
  MCSIM_INLINE int unit(int level) const { return top_ + 1 - (level + 1) * kLevelBits; }
  MCSIM_INLINE u64 start_bits(int level) const { return static_cast<u64>(unit(level) + 52 + 1023) << 52 | 1ULL << 51; }

  int top_;
  double level_[kLevels];
};

/// The sum and the sum of squares of the values that are zero, or between 2^(top - kWidth) and 2^top in size.
template <int kSquareLevels>
class Window {
 public:
  static constexpr int kSumWidth = Cascade<2>::kDepth - 52;
  static constexpr int kSquareWidth = (Cascade<kSquareLevels>::kDepth - 52) / 2;
  static constexpr int kWidth = kSumWidth < kSquareWidth ? kSumWidth : kSquareWidth;

  /// The lowest window that reaches above `size`, if there is one.
  MCSIM_INLINE explicit Window(double size = 0)
      : top_(::max(-kMaxWindowTop, ::min(kMaxWindowTop, static_cast<int>(size_word(size) >> 20) - 1022))),
        bottom_(static_cast<u32>(top_ - kWidth + 1023) << 20),
        sum_(top_),
        squares_(2 * top_),
        square_errors_(2 * top_ - 54) {}

  MCSIM_INLINE int top() const { return top_; }

  /// False for a NaN.
  MCSIM_INLINE bool holds(double x) const {
    return (size_word(x) - bottom_ < (kWidth << 20)) | ((size_word(x) | static_cast<u32>(rng::bits(x))) == 0);
  }

  /// The same, for an x that is known to lie under the top. High words compare as floats as their doubles do.
  MCSIM_INLINE bool reaches_down_to(double x) const {
    const bool is_zero = (size_word(x) | static_cast<u32>(rng::bits(x))) == 0;
    return (::fabsf(__int_as_float(__double2hiint(x))) >= __uint_as_float(bottom_)) | is_zero;
  }

  MCSIM_INLINE void add(double x) {
    const double square = x * x;
    sum_.add(x);
    squares_.add(square);
    square_errors_.add(rng::fma(x, x, -square));
  }

  /// Called by a whole warp with one window.
  MCSIM_INLINE void add_to(ColumnWords& column) const {
    sum_.add_to(column.word + ColumnWords::kSum, ColumnWords::kSumLowest);
    squares_.add_to(column.word + ColumnWords::kSquares, ColumnWords::kSquaresLowest);
    square_errors_.add_to(column.word + ColumnWords::kSquares, ColumnWords::kSquaresLowest);
  }

 private:
  static MCSIM_INLINE u32 size_word(double x) { return static_cast<u32>(rng::bits(x) >> 32) & 0x7fffffffU; }

  int top_;
  u32 bottom_;
  Cascade<2> sum_;
  Cascade<kSquareLevels> squares_, square_errors_;
};

}  // namespace mcsim::cuda
