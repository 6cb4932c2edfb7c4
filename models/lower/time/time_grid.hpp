// The times of a path's steps: regular points, and the other times that the model names. Some of them are its dates.
#pragma once

#include <set>

#include "models/lower/time/timeline.hpp"

namespace mcsim {

/// Point 0 is the start, and step i leads from point i to point i + 1.
class TimeGrid : public Timeline {
 public:
  /// It has the extra times of the lowering's plan. Adds the reset of its variables to init.
  explicit TimeGrid(Lowering& lowering);

  double start() const override { return start_; }
  std::optional<double> end() const override { return end_; }
  double resolution() const override { return same_time_ * dt_; }
  double most_steps() const override;
  /// Returns the point at this time. A time between points is noted for the next lowering, which has it in its grid;
  /// until then any point will do.
  double mark(double time, const Position& at) override;
  bool has_all_marks() const override { return missed_.empty(); }
  std::shared_ptr<const Clock> clock_at(const std::function<ir::Value()>& point) const override;
  std::function<ir::Value()> repeat(double first, double period, ir::Variable turns, const Event& event) override;

  const std::set<double>& missed_times() const { return missed_; }
  /// Tells whether every step is nominal_dt() long.
  bool is_even() const { return even_ && extras_.empty() && refinement_ == 1; }
  /// Returns the time between regular points, whatever the refinement.
  double nominal_dt() const { return dt_; }
  bool is_discrete() const { return discrete_; }
  /// Tells whether the path has a state at every time, so that a step may end anywhere.
  bool flows() const { return flows_; }

  ir::Value time(ir::Value point) const;
  ir::Value dt(ir::Value step) const;
  ir::Value refinement() const { return splits_; }
  ir::Value regular_step() const { return dt_value_ / splits_; }
  /// Times that are within the slack count as the same. A hair is just enough more to tell them apart.
  ir::Value slack() const { return slack_; }
  ir::Value hair() const { return 4 * slack_; }
  /// Emits the time a hair later, but not past the end.
  ir::Value just_after(ir::Value time) const;

  bool has_dates() const { return has_regular_dates_ || !listed_dates_.empty(); }
  bool has_regular_dates() const { return has_regular_dates_; }
  /// These emit Flags. A replay shows the points that the model names, or all points if it has no dates.
  ir::Value is_date(ir::Value point) const;
  ir::Value is_shown(ir::Value point) const;
  /// Returns the clock of a `step` beside an sde, where dt is the time since the last date.
  Clock clock_of_date(const Clock& now) const;
  /// Counts the date at this point, once its `step` has run.
  void pass_date(ir::Value point) const;
  void note_dates_are_read() const { are_dates_read_ = true; }
  bool are_dates_read() const { return are_dates_read_; }

 private:
  // These count the points as they are before the refinement splits the steps.
  int point_at(double time, const Position& at);
  /// Throws InputError unless the period is a whole number of steps.
  int regular_steps_in(double period, const Position& at) const;
  /// Returns the regular point that counts as this time, if there is one.
  std::optional<int> regular_point_at(double time) const;
  ir::Value regular_time(ir::Value regular_point) const;
  ir::Value unsplit_time(ir::Value point) const;
  ir::Value unsplit_dt(ir::Value step) const;

  ir::Value unsplit(ir::Value point) const;
  ir::Value is_unsplit(ir::Value point) const;
  bool is_all_dates() const;
  bool ignores_dates() const;
  double resolution_at(double time) const;
  void read_section(const Time& time, const std::vector<double>& points);
  double steps_without_dates(const std::vector<double>& points) const;
  void choose_fraction();
  void lay_out_extras(const std::vector<double>& points, const Position& at);
  double slack_in_steps(double steps) const;
  void require_inside(double time, const Position& at) const;

  Lowering& lowering_;
  int refinement_;
  double start_ = 0, dt_ = 1;
  double same_time_ = 1e-9;  ///< Times within this share of a regular step are the same time.
  std::optional<double> end_;
  int regular_steps_ = 0;
  bool discrete_ = false;  ///< With no end and no dt, and no sde, time counts steps.
  bool flows_ = true, even_ = true, has_regular_dates_ = true, has_other_points_ = false;
  mutable bool are_dates_read_ = false;
  std::vector<double> extras_;  ///< These times are sorted, and lie off the regular points.
  std::set<double> missed_;
  std::set<double> listed_dates_;  ///< These are the points of `time.points`.

  // Regular point i is at (offset + i * numerator) / denominator.
  ir::Value offset_, numerator_, denominator_;
  ir::Value dt_value_, end_value_, last_regular_, splits_, slack_;
  /// These hold the points and the times of the extras, and the listed dates, after a first entry that stands for none.
  ir::ArrayId extra_points_{}, extra_times_{}, date_points_{};
  ir::Variable dates_passed_{}, last_date_{};
};

}  // namespace mcsim
