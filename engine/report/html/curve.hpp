#pragma once

#include <cmath>

#include "engine/report/html/chart.hpp"

namespace mcsim::report {

/// Of the points of one curve.
inline constexpr std::size_t kMostCurvePoints = 300;

/// Estimates with their intervals, at ascending places.
struct Curve {
  void add(double at, double value, std::array<double, 2> interval, std::string tip) {
    x.push_back(at);
    y.push_back(value);
    low.push_back(interval[0]);
    high.push_back(interval[1]);
    tips.push_back(std::move(tip));
  }

  Values reach() const { return joined({y, low, high}); }

  /// A few points are dots. Many get strips for their tips, unless the chart has other curves.
  void draw(Chart& chart, const char* colour, bool is_alone = true) const {
    constexpr std::size_t kMostDots = 40;
    chart.band(x, low, high, colour, is_alone ? 0.25 : 0.12);
    chart.line(x, y, colour);
    if (is_alone) chart.strips(x, tips);
    if (is_alone && x.size() > kMostDots) return;
    for (std::size_t i = 0; i < x.size(); i += 1 + (x.size() - 1) / kMostDots) {
      if (std::isnan(y[i])) continue;
      if (x.size() <= kMostDots) chart.whisker(x[i], {low[i], high[i]}, colour);
      chart.dot(x[i], y[i], colour, tips[i]);
    }
  }

  Values x, y, low, high;
  std::vector<std::string> tips;
};

}  // namespace mcsim::report
