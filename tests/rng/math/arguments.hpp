// Seeded arguments for the tests of the math functions.
#pragma once

#include <bit>
#include <cmath>
#include <cstdint>
#include <functional>
#include <limits>
#include <random>
#include <vector>

namespace mcsim::math_test {

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();
inline constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
inline constexpr double kLargest = std::numeric_limits<double>::max();
inline constexpr double kSmallest = std::numeric_limits<double>::denorm_min();

using Engine = std::mt19937_64;
using Source = std::function<double(Engine&)>;

/// Equal, with the sign of a zero, or both NaN.
inline bool same(double a, double b) {
  return std::bit_cast<std::uint64_t>(a) == std::bit_cast<std::uint64_t>(b) || (std::isnan(a) && std::isnan(b));
}

inline Source uniform(double low, double high) {
  return [=](Engine& engine) { return static_cast<double>(low + (high - low) * (engine() * 0x1p-64L)); };
}

/// Every double between two positive limits is equally likely, and so is every binade.
inline Source binades(double low = kSmallest, double high = kLargest) {
  const auto first = std::bit_cast<std::uint64_t>(low);
  const auto count = std::bit_cast<std::uint64_t>(high) - first;
  return [=](Engine& engine) { return std::bit_cast<double>(first + engine() % count); };
}

inline Source negative(const Source& source) {
  return [=](Engine& engine) { return -source(engine); };
}

inline Source one_minus(const Source& source) {
  return [=](Engine& engine) { return 1 - source(engine); };
}

inline Source either_sign(const Source& source) {
  return [=](Engine& engine) { return engine() % 2 == 0 ? source(engine) : -source(engine); };
}

/// On both sides of `centre`, at every distance from its last bit to half its size.
inline Source around(double centre) {
  return [=, offset = either_sign(binades(0x1p-54, 0.5))](Engine& engine) { return centre + centre * offset(engine); };
}

/// The doubles nearest to multiples of `step`.
inline Source multiples(long double step, double most) {
  return
      [=, count = binades(1, most)](Engine& engine) { return static_cast<double>(step * std::floor(count(engine))); };
}

/// Special values, and the places where some function changes its method, with their neighbours and both signs.
inline std::vector<double> edges() {
  std::vector<double> values = {kNan};
  for (const double x : {0.0,
                         0x1p-1022,
                         0x1p-300,
                         0x1p-60,
                         0x1p-27,
                         0x1p-11,
                         0.5,
                         1 - 0x1p-11,
                         1.0,
                         1.5,
                         2.0,
                         2.5,
                         3.0,
                         8.0,
                         32.0,
                         37.0,
                         708.0,
                         709.782712893384,
                         710.4758600739439,
                         745.1332191019411,
                         1024.0,
                         0x1p20,
                         0x1p52,
                         0x1p53,
                         0x1p60,
                         0x1p300,
                         0x1p512,
                         kLargest}) {
    for (const double near : {std::nextafter(x, 0.0), x, std::nextafter(x, kInfinity)}) {
      values.insert(values.end(), {near, -near});
    }
  }
  return values;
}

}  // namespace mcsim::math_test
