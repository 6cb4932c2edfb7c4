// A small plot for the terminal.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include "base/readable.hpp"
#include "engine/report/text/table_parts.hpp"

namespace mcsim {
namespace {

constexpr int kPlotColumns = 60, kPlotRows = 8;

/// From 0 at `low` to cells - 1 at `high`. The wider type keeps the differences finite.
double place_among(int cells, long double value, long double low, long double high) {
  return static_cast<double>((value - low) / (high - low) * (cells - 1));
}

}  // namespace

std::string text_plot(const std::string& title, std::span<const double> x, std::span<const double> y) {
  std::vector<std::pair<double, double>> points;
  for (std::size_t i = 0; i < x.size(); ++i) {
    if (std::isfinite(x[i]) && std::isfinite(y[i])) points.emplace_back(x[i], y[i]);
  }
  if (points.size() < 3) return {};
  std::ranges::sort(points);
  const double left = points.front().first;
  const double right = points.back().first;
  const auto [lowest, highest] = std::ranges::minmax(points, {}, &std::pair<double, double>::second);
  const double low = lowest.second;
  const double high = highest.second;
  if (low == high || left == right) return {};

  std::vector<std::vector<std::string>> rows(kPlotRows, {"", "|" + std::string(kPlotColumns, ' ')});
  const auto mark = [&](double column, double row) {
    rows[kPlotRows - 1 - std::lround(row)][1][1 + std::lround(column)] = '*';
  };
  for (auto& [a, b] : points) {
    a = place_among(kPlotColumns, a, left, right);
    b = place_among(kPlotRows, b, low, high);
  }
  for (std::size_t i = 0; i < points.size(); ++i) {
    const auto [a, b] = points[i];
    const auto [next_a, next_b] = points[std::min(i + 1, points.size() - 1)];
    mark(a, b);
    for (auto column = std::lround(a) + 1; column < std::lround(next_a); ++column) {
      const auto at = static_cast<double>(column);
      mark(at, std::lerp(b, next_b, (at - a) / (next_a - a)));
    }
  }
  const double unit = high / 10 - low / 10;
  rows.front()[0] = rounded_to_error(high, unit);
  rows.back()[0] = rounded_to_error(low, unit);
  const std::string first = fmt::format("{:.8g}", left);
  rows.push_back({"", "+" + std::string(kPlotColumns, '-')});
  rows.push_back({"", fmt::format(" {}{:>{}.8g}", first, right, kPlotColumns - first.size())});
  return "\n" + title + "\n" + aligned(rows, 0);
}

}  // namespace mcsim
