// A sum of doubles, or of their products, with no rounding. Order and grouping cannot matter.
#pragma once

#include <cstdint>
#include <vector>

namespace mcsim {

__extension__ using Int128 = __int128;

class ExactSum {
 public:
  /// Adds mantissa * 2^exponent, for exponents from -2300 to 2200.
  void add_scaled(Int128 mantissa, int exponent);
  /// Of finite doubles.
  void add(double x);
  void add_product(double a, double b);
  void merge(const ExactSum& other);

  /// Rounded once, to the nearest double.
  double value() const;
  bool operator==(const ExactSum& other) const;

 private:
  // Digits in base 2^32, only as many as the terms have touched, so that a million columns stay small.
  int lowest_digit_ = 0;
  std::vector<std::int64_t> digits_;
};

}  // namespace mcsim
