#include "validation/reference/quadrature.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace mcsim::reference {
namespace {

/// Halves each piece until Simpson's rule on it agrees with that on its halves.
class AdaptiveSimpson {
 public:
  AdaptiveSimpson(Interpreter& in, const Node& integrand, double span) : in_(in), integrand_(integrand), span_(span) {}

  Value at(double t) {
    in_.slots[kTimeSlot] = t;
    Value value = in_.evaluate(integrand_);
    for (const double x : value.elements()) largest_ = std::max(largest_, std::abs(x));
    return value;
  }

  Value piece(double from, double to, const Value& left, const Value& middle, const Value& right, int depth) {
    constexpr int kLeastDepth = 1, kMostDepth = 45;
    const double half = std::midpoint(from, to);
    const Value first = at(std::midpoint(from, half)), second = at(std::midpoint(half, to));
    bool is_rough = depth < kLeastDepth;
    Value sum = tabulate(left, [&](std::size_t i) {
      const double coarse = (to - from) / 6 * (left[i] + 4 * middle[i] + right[i]);
      const double fine = (to - from) / 12 * (left[i] + 4 * first[i] + 2 * middle[i] + 4 * second[i] + right[i]);
      is_rough = is_rough || std::abs(fine - coarse) > 1e-12 * largest_ * span_;
      return fine + (fine - coarse) / 15;
    });
    if (!is_rough || depth == kMostDepth) return sum;
    return operate(Operator::Add, piece(from, half, left, first, middle, depth + 1),
                   piece(half, to, middle, second, right, depth + 1));
  }

 private:
  Interpreter& in_;
  const Node& integrand_;
  double span_, largest_ = 0;
};

/// Three-point Gauss-Legendre, on pieces that start at a random offset.
Value by_fixed_rule(Interpreter& in, const Node& integrand, double from, double to, double width) {
  const double node = std::sqrt(0.6);
  Value sum;
  for (double left = from, right = from + width * std::abs(in.wobble()); left < to; right += width) {
    const double half = (std::min(right, to) - left) / 2;
    for (const auto& [x, weight] : {std::pair(-node, 5.0 / 9), {0, 8.0 / 9}, {node, 5.0 / 9}}) {
      in.slots[kTimeSlot] = left + half * (1 + x);
      sum = elementwise(sum, in.evaluate(integrand), [w = weight * half](double s, double f) { return s + w * f; });
    }
    left = right;
  }
  return sum;
}

}  // namespace

Value integrate(const Script& script, Interpreter& in, const Node& integrand, double from, double to) {
  if (!mentions(integrand, {kTimeSlot})) return operate(Operator::Multiply, in.evaluate(integrand), to - from);
  if (script.jitter != 0) {
    const double span = (std::isinf(script.grid.end()) ? to : script.grid.end()) - script.grid.first().t;
    return by_fixed_rule(in, integrand, from, to, std::max(span / 256, 0x1p-48 * std::abs(to)));
  }
  AdaptiveSimpson simpson(in, integrand, to - from);
  // The ends are left out, as the integrand may be singular or may jump there.
  const double inset = 0x1p-45 * (to - from);
  return simpson.piece(from, to, simpson.at(from + inset), simpson.at(std::midpoint(from, to)), simpson.at(to - inset),
                       0);
}

}  // namespace mcsim::reference
