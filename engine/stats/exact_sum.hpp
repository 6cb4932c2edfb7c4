// A sum of doubles, or of their products, with no rounding. Order and grouping cannot matter.
#pragma once

#include <cstdint>
#include <vector>

#include "base/int128.hpp"

namespace mcsim {

/// The double nearest to mantissa * 2^exponent, ties to even. It may be subnormal or infinite.
double nearest_double(UInt128 mantissa, int exponent);

class ExactSum {
 public:
  /// The one way to write a sum: the digits, in base 2^32 and lowest first, times 2^exponent. Neither end is a zero.
  struct Canonical {
    bool negative = false;
    int exponent = 0;
    std::vector<std::uint32_t> digits;
    bool operator==(const Canonical&) const = default;
  };

  /// Adds mantissa * 2^exponent, for exponents from -2300 to 2200.
  void add_scaled(Int128 mantissa, int exponent);
  /// Of finite doubles.
  void add(double x);
  void add_product(double a, double b);
  void merge(const ExactSum& other);

  /// Rounded once, to the nearest double.
  double value() const;
  Canonical canonical() const;
  bool operator==(const ExactSum& other) const;

 private:
  void cover(int first_digit, int count);
  void add_to_digit(int digit, std::int64_t amount);

  // Digits in base 2^32, only as many as the terms have touched, so that a million columns stay small.
  // Each is signed, and keeps its carries until it nears 2^61.
  int lowest_digit_ = 0;
  std::vector<std::int64_t> digits_;
};

}  // namespace mcsim
