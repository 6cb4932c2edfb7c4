// Plots as inline SVG. A mark's tip is a <title>, which browsers show on hover with no script.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "engine/report/html/scale.hpp"
#include "engine/stats/estimate.hpp"

namespace mcsim::report {

using Values = std::vector<double>;

/// Okabe and Ito's colours, which stay apart under colour blindness, with grey for their yellow.
inline constexpr std::array kColours = {"#0072b2", "#d55e00", "#009e73", "#cc79a7",
                                        "#e69f00", "#56b4e9", "#777777", "#222222"};
inline constexpr const char* kBlue = kColours[0];
inline constexpr const char* kOrange = kColours[1];
inline constexpr const char* kGrey = kColours[6];
inline constexpr const char* kFailedColour = "#c4122f";

/// Marks take the axes' units, and are left out where a number is a NaN. Later marks lie on top.
class Chart {
 public:
  enum class Stroke { Bold, Thin, Dashed };

  Chart(Scale x, Scale y) : x_(std::move(x)), y_(std::move(y)) {}
  /// With a colour bar, for cell().
  Chart(Scale x, Scale y, const Scale& colours);

  void line(const Values& x, const Values& y, const char* colour, Stroke stroke = Stroke::Bold);
  void band(const Values& x, const Values& low, const Values& high, const char* colour, double opacity);
  /// From 0, or from the foot of a log scale.
  void bar(double left, double right, double y);
  void whisker(double x, std::array<double, 2> interval, const char* colour);
  void dot(double x, double y, const char* colour, const std::string& tip);
  /// A cross on the x axis.
  void failure(double x, const std::string& tip);
  /// A labelled vertical line. Those of one chart stand on different rows.
  void marker(double x, const std::string& label, const char* colour);
  /// A strip that lights up on hover.
  void strip(double left, double right, const std::string& tip);
  /// One strip around each of these ascending places.
  void strips(const Values& x, const std::vector<std::string>& tips);
  /// `share` is from 0 to 1 along the colour bar.
  void cell(std::array<double, 2> x, std::array<double, 2> y, double share, const std::string& tip,
            bool has_failed = false);

  void legend(const std::string& label, const char* colour, double opacity = 1);
  std::string figure(const std::string& title, const std::string& caption = {}) const;

 private:
  double across(double x) const;
  double down(double y) const;
  std::string axes() const;

  Scale x_, y_;
  double right_ = 504;
  int markers_ = 0;
  std::string marks_, legend_;
};

/// One or more bars with their intervals.
struct BarGroup {
  std::string label;
  std::vector<Estimate> bars;
};

/// Horizontal bars from 0. `kinds` names the bars of a group, if it has several. The largest groups come first.
std::string bar_figure(const std::string& title, const std::string& axis, std::vector<BarGroup> groups,
                       const std::vector<std::string>& kinds = {});

Values joined(std::initializer_list<Values> lists);

}  // namespace mcsim::report
