// The times of a path's steps: regular points, and the other times that the model names.
#pragma once

#include <set>

#include "models/lower/context.hpp"
#include "models/syntax/model.hpp"

namespace mcsim {

/// Point 0 is the start, and step i leads from point i to point i + 1.
class TimeGrid {
 public:
  /// `extra_times` join those of `time.points`.
  TimeGrid(Lowering& lowering, const std::set<double>& extra_times);

  bool is_open_ended() const { return !end_; }
  double start() const { return start_; }
  std::optional<double> end() const { return end_; }
  double nominal_dt() const { return dt_; }
  /// Of a grid with an end.
  int steps() const { return regular_steps_ + static_cast<int>(extras_.size()); }

  /// The point at this time. A time between points is noted for the next lowering, which has it in its grid; until
  /// then any point will do. Throws InputError for a time outside the grid.
  int point_at(double time, const Position& at);
  const std::set<double>& missed_times() const { return missed_; }

  /// For an event that repeats without end: the number of regular steps in `period`.
  /// Throws InputError unless it is whole.
  int regular_steps_in(double period, const Position& at) const;

  ir::Value time(ir::Value point) const;
  ir::Value regular_time(ir::Value regular_point) const;
  ir::Value dt(ir::Value step) const;

  /// Inside a step, where t is its start or its end.
  std::shared_ptr<const Clock> clock_in_step(bool t_at_end) const;
  /// At a point, between steps.
  std::shared_ptr<const Clock> clock_at(const std::function<ir::Value()>& point) const;

 private:
  void read_section(const Time& time);
  void choose_fraction();
  /// The regular point within 1e-9 steps of this time, if there is one.
  std::optional<int> regular_point_at(double time) const;
  void require_inside(double time, const Position& at) const;

  Lowering& lowering_;
  double start_ = 0, dt_ = 1;
  std::optional<double> end_;
  int regular_steps_ = 0;
  bool discrete_ = false;  ///< with no end and no dt, time counts steps
  bool even_ = true;
  std::vector<double> extras_;  ///< sorted, and off the regular points
  std::set<double> missed_;

  // Regular point i is at (offset + i * numerator) / denominator.
  ir::Value offset_, numerator_, denominator_;
  ir::Value dt_value_, end_value_, last_regular_;
  /// The extras' points and times, after one entry that stands for none.
  ir::ArrayId extra_points_{}, extra_times_{};
};

}  // namespace mcsim
