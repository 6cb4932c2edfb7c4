// The times of a path's steps: regular points, and the other times that the model names.
#pragma once

#include <set>

#include "models/lower/time/timeline.hpp"

namespace mcsim {

/// Point 0 is the start, and step i leads from point i to point i + 1.
class TimeGrid : public Timeline {
 public:
  /// `extra_times` join those of `time.points`.
  TimeGrid(Lowering& lowering, const std::set<double>& extra_times);

  double start() const override { return start_; }
  std::optional<double> end() const override { return end_; }
  double resolution() const override;
  double most_steps() const override;
  /// Returns the point at this time. A time between points is noted for the next lowering, which has it in its grid;
  /// until then any point will do.
  double mark(double time, const Position& at) override;
  bool has_all_marks() const override { return missed_.empty(); }
  std::shared_ptr<const Clock> clock_at(const std::function<ir::Value()>& point) const override;
  std::function<ir::Value()> repeat(double first, double period, ir::Variable turns, const Event& event) override;

  const std::set<double>& missed_times() const { return missed_; }
  /// Tells whether every step is nominal_dt() long.
  bool is_even() const { return even_ && refinement_ == 1; }
  /// Returns the step as the model gives it, whatever the refinement.
  double nominal_dt() const { return dt_; }
  ir::Value time(ir::Value point) const;
  ir::Value dt(ir::Value step) const;
  /// Returns the clock inside a step, where t is the step's start or its end.
  std::shared_ptr<const Clock> clock_in_step(bool t_at_end) const;

 private:
  // These count the model's own steps, before the refinement splits them.
  int point_at(double time, const Position& at);
  /// Throws InputError unless the period is a whole number of steps.
  int regular_steps_in(double period, const Position& at) const;
  ir::Value regular_time(ir::Value regular_point) const;
  ir::Value unsplit_time(ir::Value point) const;
  ir::Value unsplit_dt(ir::Value step) const;
  ir::Value unsplit(ir::Value point) const;

  void read_section(const Time& time);
  void choose_fraction();
  /// Returns the regular point within 1e-9 steps of this time, if there is one.
  std::optional<int> regular_point_at(double time) const;
  void require_inside(double time, const Position& at) const;

  Lowering& lowering_;
  int refinement_;
  double start_ = 0, dt_ = 1;
  std::optional<double> end_;
  int regular_steps_ = 0;
  bool discrete_ = false;  ///< With no end and no dt, time counts steps.
  bool even_ = true;
  std::vector<double> extras_;  ///< These times are sorted, and lie off the regular points.
  std::set<double> missed_;

  // Regular point i is at (offset + i * numerator) / denominator.
  ir::Value offset_, numerator_, denominator_;
  ir::Value dt_value_, end_value_, last_regular_;
  /// These hold the points and the times of the extras, after a first entry that stands for none.
  ir::ArrayId extra_points_{}, extra_times_{};
};

}  // namespace mcsim
