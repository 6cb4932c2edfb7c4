// The time grid, and a path's way along it.
#pragma once

#include <cstddef>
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
  /// Gives the time that has so many before it, or infinity.
  double at(std::size_t index) const;
};

class Grid {
 public:
  struct Numbers {
    std::optional<double> start, end, steps, dt;
    Vector points;             ///< These are the listed dates, in order.
    double undated_steps = 1;  ///< With no steps and no dt, the grid has so many regular steps, which end at no dates.
    bool ends_at_date = false;
    bool is_fine = false;  ///< Times are told apart almost to their last bits, as a stiff solver needs.
  };
  /// Where a path stands.
  struct Point {
    double t = 0;
    double dt = 0;     ///< of the step that led here
    double ticks = 0;  ///< regular points passed
    bool is_date = false;
  };

  Grid() = default;
  explicit Grid(const Numbers& numbers);
  /// Makes these times points of the grid, though not dates.
  void include(const Schedule& schedule);

  double nominal_step() const { return dt_; }
  /// Times that are this close are the same point.
  double slack() const { return slack_; }
  /// Gives the slack near a time, which on a fine grid with no dates is in proportion to that time.
  double slack(double time) const { return is_fine_ && !has_regular_dates_ ? fine_slack(time) : slack_; }
  /// Gives the slack that a solver has near a time.
  double fine_slack(double time) const;
  /// Times that are this far apart are just distinct.
  double hair() const { return 4 * slack_; }
  bool has_dates() const { return has_regular_dates_ || !dates_.times.empty(); }
  bool has_even_dates() const { return has_even_dates_; }
  double end() const { return end_; }
  Point first() const { return {start_, dt_, 0}; }
  bool is_last(const Point& point) const { return point.ticks >= steps_; }
  Point next(const Point& point) const;

 private:
  bool is_regular(double time) const;

  double start_ = 0, end_ = kInfinity, dt_ = 1, steps_ = kInfinity, slack_ = 1e-9;
  Ticks regular_;
  std::vector<Schedule> irregular_;
  Schedule dates_;  ///< These are the listed ones.
  bool is_fine_ = false, even_ = true, has_regular_dates_ = true, has_even_dates_ = true;
};

}  // namespace mcsim::reference
