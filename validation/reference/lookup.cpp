#include "validation/reference/lookup.hpp"

#include <algorithm>
#include <cmath>

namespace mcsim::reference {
namespace {

/// A position lies `share` of the way from knot `left` to knot `right`. Past the ends they are one knot, unless the
/// line goes on.
struct Bracket {
  std::size_t left = 0, right = 0;
  double share = 0;
};

Bracket bracket(const Value& knots, double position, const Lookup& table) {
  const auto xs = knots.elements();
  const double slack = 1e-9 * (xs.back() - xs.front());
  if (table.beyond == Table::Beyond::Fail && (position < xs.front() - slack || position > xs.back() + slack)) {
    throw PathFailure("a table is read past its ends");
  }
  std::size_t right = std::ranges::upper_bound(xs, position) - xs.begin();
  if (table.beyond == Table::Beyond::Linear) right = std::clamp<std::size_t>(right, 1, xs.size() - 1);
  if (right == 0) return {};
  const std::size_t left = right - 1;
  if (right == xs.size() || table.interpolation == Table::Interpolation::Previous) return {left, left, 0};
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

double between(double from, double to, double share, Table::Interpolation interpolation) {
  return interpolation == Table::Interpolation::LogLinear ? from * std::pow(to / from, share)
                                                          : std::lerp(from, to, share);
}

}  // namespace

double Lookup::at(double position) const {
  if (std::isnan(position)) return position;
  const auto [left, right, s] = bracket(x, position, *this);
  if (interpolation == Table::Interpolation::LogLinear) return between(y[left], y[right], s, interpolation);
  const double rise = y[right] - y[left];
  const double line = y[left] + s * rise;
  if (interpolation != Table::Interpolation::Cubic || left == right) return line;
  if (const std::size_t end = s < 0 ? left : right; s < 0 || s > 1)
    return y[end] + (position - x[end]) * monotone_slope(x, y, end);
  const double width = x[right] - x[left];
  const double bend_left = width * monotone_slope(x, y, left) - rise;
  const double bend_right = rise - width * monotone_slope(x, y, right);
  return line + s * (1 - s) * ((1 - s) * bend_left + s * bend_right);
}

double Lookup::at(double first, double second) const {
  if (std::isunordered(first, second) || !z) return std::nan("");
  const Bracket row = bracket(x, first, *this), column = bracket(y, second, *this);
  const auto along = [&](std::size_t i) {
    return between((*z)[i * y.size() + column.left], (*z)[i * y.size() + column.right], column.share, interpolation);
  };
  return between(along(row.left), along(row.right), row.share, interpolation);
}

}  // namespace mcsim::reference
