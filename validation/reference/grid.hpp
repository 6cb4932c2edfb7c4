// The time grid, and a path's way along it.
#pragma once

#include <optional>
#include <vector>

#include "validation/reference/law.hpp"
#include "validation/reference/value.hpp"

namespace mcsim::reference {

/// Evenly spaced times. Where the spacing is a simple fraction they are rounded once, so that 3 * 0.3 is 0.9.
class Ticks {
 public:
  Ticks(double first = 0, double spacing = 1);
  double at(double i) const { return (first_ + i * spacing_) / denominator_; }
  double spacing() const { return spacing_ / denominator_; }

 private:
  double first_, spacing_, denominator_ = 1;
};

/// Some times: those listed, or ticks with no end.
struct Schedule {
  Vector times;  ///< in order
  std::optional<Ticks> ticks;

  /// The first that is later than `time`, or infinity.
  double after(double time) const;
};

class Grid {
 public:
  struct Numbers {
    std::optional<double> start, end, steps, dt;
  };
  /// Where a path stands.
  struct Point {
    double t = 0;
    double dt = 0;     ///< of the step that led here
    double ticks = 0;  ///< regular points passed
  };

  explicit Grid(const Numbers& numbers = {});
  /// Makes these times points of the grid.
  void include(const Schedule& schedule);

  double nominal_step() const { return dt_; }
  /// Times that are this close are the same point.
  double slack() const { return 1e-9 * dt_; }
  double end() const { return end_; }
  Point first() const { return {start_, dt_, 0}; }
  bool is_last(const Point& point) const { return point.ticks >= steps_; }
  Point next(const Point& point) const;

 private:
  bool is_regular(double time) const;

  double start_ = 0, end_ = kInfinity, dt_ = 1, steps_ = kInfinity;
  Ticks regular_;
  std::vector<Schedule> irregular_;
  bool even_ = true;
};

}  // namespace mcsim::reference
