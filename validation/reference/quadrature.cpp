#include "validation/reference/quadrature.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "validation/reference/switches.hpp"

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
    constexpr int kMostDepth = 45;
    const double half = std::midpoint(from, to);
    const Value first = at(std::midpoint(from, half)), second = at(std::midpoint(half, to));
    bool is_rough = false;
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

/// Three-point Gauss-Legendre, on two pieces that meet at a random time.
Value by_fixed_rule(Interpreter& in, const Node& integrand, double from, double to) {
  const double node = std::sqrt(0.6), width = to - from;
  Value sum;
  double left = from;
  for (const double right : {from + width * std::abs(in.wobble()), to}) {
    const double half = (right - left) / 2;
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
  constexpr double kStretchesInPath = 256;
  if (!integrand.has(kTime)) return operate(Operator::Multiply, in.evaluate(integrand), to - from);
  AdaptiveSimpson simpson(in, integrand, to - from);
  Value sum;
  for_each_stretch(script, in, integrand, from, to, kStretchesInPath, [&](double left, double right, double hair) {
    // The ends are left out, as the integrand may be singular or may jump there.
    const Value part = script.jitter != 0
                           ? by_fixed_rule(in, integrand, left, right)
                           : simpson.piece(left, right, simpson.at(left + hair), simpson.at(std::midpoint(left, right)),
                                           simpson.at(right - hair), 0);
    sum = operate(Operator::Add, sum, part);
  });
  return sum;
}

}  // namespace mcsim::reference
