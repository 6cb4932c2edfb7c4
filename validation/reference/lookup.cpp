#include "validation/reference/lookup.hpp"

#include <algorithm>
#include <cmath>

namespace mcsim::reference {
namespace {

/// A position lies `share` of the way from knot `left` to knot `right`. They are one knot past the ends.
struct Bracket {
  std::size_t left = 0, right = 0;
  double share = 0;
};

Bracket bracket(const Value& knots, double position, Table::Interpolation interpolation) {
  const auto xs = knots.elements();
  const std::size_t right = std::ranges::upper_bound(xs, position) - xs.begin();
  if (right == 0) return {};
  const std::size_t left = right - 1;
  if (right == xs.size() || interpolation == Table::Interpolation::Previous) return {left, left, 0};
  return {left, right, (position - xs[left]) / (xs[right] - xs[left])};
}

/// PCHIP's slope at knot i: Fritsch and Butland's (1984) weighted harmonic mean, and three points at the ends.
double monotone_slope(const Value& x, const Value& y, std::size_t i) {
  const auto width = [&](std::size_t k) { return x[k + 1] - x[k]; };
  const auto secant = [&](std::size_t k) { return (y[k + 1] - y[k]) / width(k); };
  const std::size_t last = x.size() - 1;
  if (last == 1) return secant(0);
  if (i > 0 && i < last) {
    if (secant(i - 1) * secant(i) <= 0) return 0;
    const double before = 2 * width(i) + width(i - 1), after = width(i) + 2 * width(i - 1);
    return (before + after) / (before / secant(i - 1) + after / secant(i));
  }
  const std::size_t outer = i == 0 ? 0 : last - 1, inner = i == 0 ? 1 : last - 2;
  const double slope = secant(outer) + (secant(outer) - secant(inner)) * width(outer) / (width(outer) + width(inner));
  if (slope * secant(outer) <= 0) return 0;
  return std::abs(slope) > 3 * std::abs(secant(outer)) ? 3 * secant(outer) : slope;
}

}  // namespace

double Lookup::at(double position) const {
  if (std::isnan(position)) return position;
  const auto [left, right, s] = bracket(x, position, interpolation);
  const double rise = y[right] - y[left];
  const double line = y[left] + s * rise;
  if (interpolation != Table::Interpolation::Cubic || left == right) return line;
  const double width = x[right] - x[left];
  const double bend_left = width * monotone_slope(x, y, left) - rise;
  const double bend_right = rise - width * monotone_slope(x, y, right);
  return line + s * (1 - s) * ((1 - s) * bend_left + s * bend_right);
}

double Lookup::at(double first, double second) const {
  if (std::isunordered(first, second) || !z) return std::nan("");
  const Bracket row = bracket(x, first, interpolation), column = bracket(y, second, interpolation);
  const auto along = [&](std::size_t i) {
    return std::lerp((*z)[i * y.size() + column.left], (*z)[i * y.size() + column.right], column.share);
  };
  return std::lerp(along(row.left), along(row.right), row.share);
}

}  // namespace mcsim::reference
