#include "validation/reference/grid.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace mcsim::reference {
namespace {

bool is_nearly_whole(double x) { return std::abs(x - std::round(x)) <= 0x1p-51 * std::abs(x); }

}  // namespace

// The candidates are the denominators of the spacing's continued fraction.
Ticks::Ticks(double first, double spacing) : first_(first), spacing_(spacing) {
  long double rest = spacing;
  double q = 1, previous = 0;
  while (q <= 1e6 && !is_nearly_whole(spacing * q)) {
    rest = 1 / (rest - std::floor(rest));
    previous = std::exchange(q, static_cast<double>(std::floor(rest)) * q + previous);
  }
  if (!(q <= 1e6) || !is_nearly_whole(first * q)) return;
  first_ = std::round(first * q);
  spacing_ = std::round(spacing * q);
  denominator_ = q;
}

double Schedule::after(double time) const {
  if (!ticks) {
    const auto next = std::ranges::upper_bound(times, time);
    return next == times.end() ? kInfinity : *next;
  }
  const double i = std::max(0.0, std::floor((time - ticks->at(0)) / ticks->spacing()));
  return ticks->at(i) > time ? ticks->at(i) : ticks->at(i + 1) > time ? ticks->at(i + 1) : ticks->at(i + 2);
}

double Schedule::at(std::size_t index) const {
  if (ticks) return ticks->at(static_cast<double>(index));
  return index < times.size() ? times[index] : kInfinity;
}

Grid::Grid(const Numbers& numbers)
    : start_(numbers.start.value_or(0)),
      dt_(numbers.dt.value_or(1)),
      dates_{numbers.points},
      is_fine_(numbers.is_fine) {
  std::optional<double> end = numbers.end, steps = numbers.steps;
  if (!steps && !numbers.dt && (end || !numbers.points.empty())) {
    if (!end) end = numbers.points.back();
    has_regular_dates_ = numbers.ends_at_date;
    steps = numbers.undated_steps;
  }
  if (steps) steps_ = std::round(*steps);
  if (end) {
    end_ = *end;
    if (!numbers.dt && end_ > start_) dt_ = (end_ - start_) / steps_;
    if (!steps) steps_ = std::ceil((end_ - start_) / dt_ - 1e-9);
  }
  regular_ = Ticks(start_, dt_);
  if (!end) end_ = regular_.at(steps_);
  const double span = std::isinf(end_) ? 1e6 * dt_ : end_ - start_;
  slack_ = std::max(has_regular_dates_ ? 1e-9 * dt_ : 1e-13 * span, 0x1p-50 * (std::abs(start_) + span));
  even_ = std::isinf(end_) || is_regular(end_);
  include(dates_);
  has_even_dates_ = even_ && has_regular_dates_;
}

bool Grid::is_regular(double time) const {
  return std::abs(time - regular_.at(std::round((time - start_) / dt_))) <= slack(time);
}

double Grid::fine_slack(double time) const {
  return 0x1p-48 * std::max({std::abs(time), std::abs(start_), 1e-20 * dt_});
}

void Grid::include(const Schedule& schedule) {
  const Vector samples = schedule.ticks ? Vector{schedule.ticks->at(0), schedule.ticks->at(1)} : schedule.times;
  if (std::ranges::all_of(samples, [&](double time) { return time > end_ || is_regular(time); })) return;
  irregular_.push_back(schedule);
  even_ = false;
}

Grid::Point Grid::next(const Point& point) const {
  const double ticks = point.ticks + 1;
  const double regular = ticks >= steps_ ? end_ : regular_.at(ticks);
  double extra = kInfinity;
  for (const Schedule& schedule : irregular_) extra = std::min(extra, schedule.after(point.t + slack(point.t)));
  const bool is_extra = extra < regular - slack(regular);
  const double t = is_extra ? extra : regular;
  const bool is_date = (has_regular_dates_ && !is_extra) || dates_.after(t - slack(t)) <= t + slack(t);
  return {t, even_ ? dt_ : t - point.t, is_extra ? point.ticks : ticks, is_date};
}

}  // namespace mcsim::reference
