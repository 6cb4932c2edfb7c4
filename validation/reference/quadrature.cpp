#include "validation/reference/quadrature.hpp"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <numeric>

namespace mcsim::reference {
namespace {

class AdaptiveSimpson {
 public:
  AdaptiveSimpson(const std::function<Value(double)>& f, double allowed) : f_(f), allowed_(allowed) {}

  Value at(double t) {
    Value value = f_(t);
    for (const double x : value.elements()) largest_ = std::max(largest_, std::abs(x));
    return value;
  }

  Value piece(double from, double to, const Value& left, const Value& middle, const Value& right, int depth) {
    // An integrand that is all rounding error is rough everywhere, so the pieces are counted too.
    constexpr int kMostDepth = 45, kMostPieces = 2000;
    const double half = std::midpoint(from, to);
    const Value first = at(std::midpoint(from, half)), second = at(std::midpoint(half, to));
    bool is_rough = false;
    Value sum = tabulate(left, [&](std::size_t i) {
      const double coarse = (to - from) / 6 * (left[i] + 4 * middle[i] + right[i]);
      const double fine = (to - from) / 12 * (left[i] + 4 * first[i] + 2 * middle[i] + 4 * second[i] + right[i]);
      is_rough = is_rough || std::abs(fine - coarse) > allowed_ * largest_;
      return fine + (fine - coarse) / 15;
    });
    if (!is_rough || depth == kMostDepth || ++pieces_ > kMostPieces) return sum;
    return operate(Operator::Add, piece(from, half, left, first, middle, depth + 1),
                   piece(half, to, middle, second, right, depth + 1));
  }

 private:
  const std::function<Value(double)>& f_;
  double allowed_, largest_ = 0;
  int pieces_ = 0;
};

}  // namespace

Value adaptive_simpson(const std::function<Value(double)>& f, double from, double to, double hair, double tolerance) {
  AdaptiveSimpson simpson(f, tolerance * (to - from));
  return simpson.piece(from, to, simpson.at(from + hair), simpson.at(std::midpoint(from, to)), simpson.at(to - hair),
                       0);
}

// The search is ternary.
std::optional<double> time_of_peak(const std::function<double(double)>& f, double from, double to, double hair) {
  const double nudge = 1e-4 * (to - from);
  if (!(nudge > hair && f(from + nudge) > f(from + hair) && f(to - nudge) > f(to - hair))) return std::nullopt;
  for (int round = 0; round < 50; ++round) {
    const double third = (to - from) / 3;
    f(from + third) < f(to - third) ? from += third : to -= third;
  }
  return from;
}

}  // namespace mcsim::reference
