#include "models/lower/time/time_grid.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "models/lower/language/expression.hpp"
#include "models/lower/lowering.hpp"

namespace mcsim {

using ir::Value;

namespace {

constexpr double kSameTime = 1e-9;  // Times within this share of a step are the same time.

/// Returns the whole number from which x differs by only a few roundings, if there is one.
std::optional<double> nearly_whole(double x) {
  const double whole = std::rint(x);
  return std::abs(x - whole) <= 0x1p-51 * std::abs(x) && std::abs(whole) < 0x1p53 ? std::optional(whole) : std::nullopt;
}

/// Finds the least q up to a million for which x * q is whole, among the denominators of x's continued fraction.
std::optional<double> small_denominator(double x) {
  double before = 0;
  double rest = std::abs(x);
  for (double q = 1; q <= 1e6;) {
    if (nearly_whole(x * q)) return q;
    rest = 1 / (rest - std::floor(rest));
    before = std::exchange(q, std::floor(rest) * q + before);
  }
  return {};
}

/// A count of steps may be this far from a whole number and still count as it. For a large count, rounding errors
/// exceed kSameTime.
double slack(double steps) { return std::max(kSameTime, 0x1p-50 * std::abs(steps)); }

}  // namespace

TimeGrid::TimeGrid(Lowering& lowering, const std::set<double>& extra_times)
    : lowering_(lowering), refinement_(lowering.options.refinement) {
  const Time section = lowering.model.time.value_or(Time{});
  read_section(section);
  choose_fraction();
  if (section.points) {
    for (const double time : constant_list(*section.points, lowering, "a time")) point_at(time, section.points->at);
  }
  missed_.insert(extra_times.begin(), extra_times.end());
  std::vector<double> points{-1};
  std::vector<double> times{0};
  for (const double time : std::exchange(missed_, {})) {
    if (!extras_.empty() && time - extras_.back() <= kSameTime * dt_) continue;
    extras_.push_back(time);
    points.push_back(std::floor((time - start_) / dt_) + static_cast<double>(extras_.size()));
    times.push_back(time);
  }
  even_ = even_ && extras_.empty();
  ir::Builder& builder = lowering.builder;
  extra_points_ = builder.data(std::make_shared<const std::vector<double>>(std::move(points)));
  extra_times_ = builder.data(std::make_shared<const std::vector<double>>(std::move(times)));
  dt_value_ = builder.parameter(dt_);
  end_value_ = builder.parameter(end_.value_or(0));
  last_regular_ = safe_index(builder.parameter(regular_steps_), ir::kMaxCount);
}

void TimeGrid::read_section(const Time& time) {
  const auto number = [&](const Expr& expr, const char* what) { return constant_number(expr, lowering_, what); };
  if (time.start) start_ = number(*time.start, "start");
  if (time.end) end_ = number(*time.end, "end");
  if (time.dt) dt_ = number(*time.dt, "dt");
  if (end_ && *end_ <= start_)
    throw InputError(time.end->at, fmt::format("end ({}) must come after start ({})", *end_, start_));
  if (dt_ <= 0) throw InputError(time.dt->at, fmt::format("dt must be above 0, not {}", dt_));
  if (end_ && !time.steps && !time.dt) {
    throw InputError(time.at, "time has an end, so it needs steps or dt", "for example {end: 1, steps: 100}");
  }
  discrete_ = !end_ && !time.dt;

  if (discrete_ && refinement_ > 1) {
    throw InputError(time.at.file ? time.at : lowering_.model.at,
                     "time is discrete here, so its steps cannot be halved",
                     "give time an end or a dt to make it continuous");
  }

  double steps = ir::kMaxCount - 1;
  if (time.steps) steps = constant_whole(*time.steps, lowering_, "steps", 1, 1e18);
  if (end_ && time.dt) {
    const double exact = (*end_ - start_) / dt_;
    if (time.steps && std::abs(exact - steps) > slack(exact)) {
      throw InputError(time.at, fmt::format("end, steps and dt disagree: end and dt give {} steps", exact),
                       "leave one out");
    }
    steps = std::max(1.0, std::ceil(exact - slack(exact)));
    even_ = std::abs(exact - steps) <= slack(exact);
  } else if (end_) {
    dt_ = (*end_ - start_) / steps;
  } else if (time.steps) {
    end_ = start_ + steps * dt_;
  }
  // A path that can stop may have a grid that it is not meant to finish.
  if (end_ && steps * refinement_ > (lowering_.stopped ? ir::kMaxCount / 2 : lowering_.work.limit())) {
    throw InputError(time.at,
                     fmt::format("a path has {:.0f} steps, which is over the limit of {:.0f} (max_steps)",
                                 steps * refinement_, lowering_.work.limit()),
                     "take longer steps, or raise run.max_steps");
  }
  if (!(start_ + dt_ > start_ && std::isfinite(end_.value_or(0) - start_))) {
    throw InputError(time.at, fmt::format("steps of {} cannot be told apart at times near {}", dt_, start_));
  }
  regular_steps_ = static_cast<int>(steps);
}

void TimeGrid::choose_fraction() {
  // A time is computed from whole numbers so that it rounds once. Then three steps of 0.3 reach 0.9, and `t >= 0.9`
  // holds there.
  double offset = start_;
  double numerator = dt_;
  double denominator = 1;
  const std::optional<double> q = small_denominator(dt_);
  if (q && nearly_whole(start_ * *q)) {
    offset = *nearly_whole(start_ * *q);
    numerator = *nearly_whole(dt_ * *q);
    denominator = *q;
  }
  if (end_ && !lowering_.model.time->end) end_ = (offset + regular_steps_ * numerator) / denominator;
  offset_ = lowering_.builder.parameter(offset);
  numerator_ = lowering_.builder.parameter(numerator);
  denominator_ = lowering_.builder.parameter(denominator);
}

std::optional<int> TimeGrid::regular_point_at(double time) const {
  if (end_ && std::abs(time - *end_) <= slack(regular_steps_) * dt_) return regular_steps_;
  const double steps = (time - start_) / dt_;
  if (std::abs(steps - std::rint(steps)) > slack(time / dt_)) return {};
  return static_cast<int>(std::rint(steps));
}

void TimeGrid::require_inside(double time, const Position& at) const {
  const double last = end_.value_or(start_ + ir::kMaxCount / 2 * dt_);
  const double margin = slack(regular_steps_) * dt_;
  if (time >= start_ - kSameTime * dt_ && time <= last + margin) return;
  throw InputError(at, fmt::format("the time {} is outside the path, which runs from {} to {}", time, start_, last));
}

int TimeGrid::point_at(double time, const Position& at) {
  require_inside(time, at);
  const auto extra = std::ranges::lower_bound(extras_, time - kSameTime * dt_);
  const int extras_before = static_cast<int>(extra - extras_.begin());
  if (const std::optional<int> regular = regular_point_at(time)) return *regular + extras_before;
  if (discrete_) {
    throw InputError(at, fmt::format("the time {} is between steps, and time is discrete here", time),
                     "give time an end or a dt to make it continuous");
  }
  if (extra == extras_.end() || *extra - time > kSameTime * dt_) missed_.insert(time);
  return static_cast<int>((time - start_) / dt_) + extras_before + 1;
}

int TimeGrid::regular_steps_in(double period, const Position& at) const {
  require_inside(start_ + period, at);
  if (const std::optional<int> steps = regular_point_at(start_ + period)) return *steps;
  throw InputError(at, fmt::format("on a path with no end, an event must repeat on whole steps of {}", dt_),
                   "give time an end, or a dt that divides this");
}

Value TimeGrid::regular_time(Value regular_point) const {
  const Value time = (offset_ + regular_point * numerator_) / denominator_;
  return end_ ? select(equal(regular_point, last_regular_), end_value_, time) : time;
}

Value TimeGrid::unsplit_time(Value point) const {
  if (extras_.empty()) return regular_time(point);
  ir::Builder& builder = lowering_.builder;
  const Value extras = whole_subtract(builder.search(extra_points_, point), 1);
  return select(equal(builder.load(extra_points_, extras), point), builder.load(extra_times_, extras),
                regular_time(whole_subtract(point, extras)));
}

Value TimeGrid::unsplit_dt(Value step) const {
  return even_ ? dt_value_ : unsplit_time(whole_add(step, 1)) - unsplit_time(step);
}

Value TimeGrid::unsplit(Value point) const {
  return refinement_ == 1 ? point : safe_index(floor(point / refinement_), ir::kMaxCount);
}

Value TimeGrid::time(Value point) const {
  if (refinement_ == 1) return unsplit_time(point);
  const Value before = unsplit(point);
  return unsplit_time(before) + (point - before * refinement_) * dt(point);
}

Value TimeGrid::dt(Value step) const { return unsplit_dt(unsplit(step)) / refinement_; }

double TimeGrid::resolution() const { return kSameTime * dt_; }

double TimeGrid::most_steps() const {
  return end_ ? (regular_steps_ + static_cast<double>(extras_.size())) * refinement_ : HUGE_VAL;
}

double TimeGrid::mark(double time, const Position& at) { return static_cast<double>(point_at(time, at)) * refinement_; }

std::function<Value()> TimeGrid::repeat(double first, double period, ir::Variable turns, const Event& event) {
  ir::Builder& builder = lowering_.builder;
  const Value stride = builder.parameter(std::max(1, regular_steps_in(period, event.every->at)));
  const Value first_point =
      builder.parameter(regular_steps_in(first - start_, (event.from ? event.from : event.every)->at));
  return [=, this] { return regular_time(fma(lowering_.builder.get(turns), stride, first_point)); };
}

std::shared_ptr<const Clock> TimeGrid::clock_in_step(bool t_at_end) const {
  const auto step = [this] { return lowering_.builder.step_index(); };
  return std::make_shared<Clock>(
      Clock{[=, this] { return time(whole_add(step(), t_at_end ? 1 : 0)); }, [=, this] { return dt(step()); }, step});
}

std::shared_ptr<const Clock> TimeGrid::clock_at(const std::function<Value()>& point) const {
  return std::make_shared<Clock>(
      Clock{[=, this] { return time(point()); }, [this] { return dt_value_ / refinement_; }, point});
}

}  // namespace mcsim
