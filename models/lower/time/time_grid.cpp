#include "models/lower/time/time_grid.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "models/lower/language/expression.hpp"
#include "models/lower/lowering.hpp"
#include "models/lower/time/lone_step.hpp"

namespace mcsim {

using ir::Value;

namespace {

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

ir::ArrayId as_data(ir::Builder& builder, std::vector<double> values) {
  return builder.data(std::make_shared<const std::vector<double>>(std::move(values)));
}

}  // namespace

TimeGrid::TimeGrid(Lowering& lowering)
    : lowering_(lowering), refinement_(lowering.uses_solver ? 1 : lowering.options.refinement) {
  const Model& model = lowering.model;
  const Time section = model.time.value_or(Time{});
  std::vector<double> points;
  if (section.points) points = constant_list(*section.points, lowering, "a time");
  read_section(section, points);
  choose_fraction();
  if (ignores_dates()) points.clear();
  lay_out_extras(points, section.points ? section.points->at : section.at);
  flows_ = !discrete_ && (has_equations(model) || !model.step || can_split_step(*model.step, lowering.names));

  ir::Builder& builder = lowering.builder;
  dt_value_ = builder.parameter(dt_);
  end_value_ = builder.parameter(end_.value_or(HUGE_VAL));
  last_regular_ = safe_index(builder.parameter(regular_steps_), ir::kMaxCount);
  // All split grids have the same code, so that a GPU compiles it once.
  splits_ = refinement_ == 1 ? 1.0 : builder.parameter(refinement_);
  constexpr double kStepsWithNoEnd = 1e6;
  const double latest = std::abs(start_) + (end_ ? *end_ - start_ : kStepsWithNoEnd * dt_);
  slack_ = builder.parameter(std::max(resolution(), 0x1p-50 * latest));
  builder.in_path(builder.program().init, [&] {
    builder.set(dates_passed_ = builder.variable(ir::Type::Whole), 0);
    builder.set(last_date_ = builder.variable(), time(0));
  });
}

/// Reactions have no dates under any method, unless a `step` needs them.
bool TimeGrid::ignores_dates() const {
  const Model& model = lowering_.model;
  return lowering_.plan.drops_dates ||
         (lowering_.uses_solver && (model.sde.empty() || !gives_dates(model)) && !model.step);
}

/// The times of a stiff problem may span many powers of ten, so under the solver each has a resolution of its own.
double TimeGrid::resolution_at(double time) const {
  return lowering_.uses_solver ? std::min(resolution(), 1e-9 * std::max(std::abs(time), std::abs(start_)))
                               : resolution();
}

void TimeGrid::lay_out_extras(const std::vector<double>& points, const Position& at) {
  for (const double time : points) point_at(time, at);
  for (const double time : lowering_.plan.extra_times) {
    if (!regular_point_at(time)) missed_.insert(time);
  }
  std::vector<double> numbers{-1};
  std::vector<double> times{0};
  for (const double time : std::exchange(missed_, {})) {
    if (!extras_.empty() && time - extras_.back() <= resolution_at(time)) continue;
    extras_.push_back(time);
    numbers.push_back(std::floor((time - start_) / dt_) + static_cast<double>(extras_.size()));
    times.push_back(time);
  }
  for (const double time : points) listed_dates_.insert(point_at(time, at));
  has_other_points_ = !has_regular_dates_ || std::ranges::any_of(numbers.begin() + 1, numbers.end(), [&](double point) {
    return !listed_dates_.contains(point);
  });
  std::vector<double> dates{-1};
  dates.insert(dates.end(), listed_dates_.begin(), listed_dates_.end());
  extra_points_ = as_data(lowering_.builder, std::move(numbers));
  extra_times_ = as_data(lowering_.builder, std::move(times));
  date_points_ = as_data(lowering_.builder, std::move(dates));
}

/// A count of steps may be this far from a whole number and still count as it. A large count has larger rounding
/// errors.
double TimeGrid::slack_in_steps(double steps) const { return std::max(same_time_, 0x1p-50 * std::abs(steps)); }

/// Chooses the regular steps of a grid whose regular points are no dates. Even steps are the fastest, so it takes a
/// number that puts the named times on regular points, if a small one does.
double TimeGrid::steps_without_dates(const std::vector<double>& points) const {
  constexpr std::int64_t kShortSteps = 16;
  const std::int64_t least = lowering_.plan.needs_short_steps ? kShortSteps : 1;
  // The number of steps must not change when a parameter moves a little, as it would if a named time left a point.
  if (!lowering_.model.sensitivities.empty()) return static_cast<double>(least | 1);
  if (!lowering_.model.run.refines()) return 1;
  std::set<double> named = lowering_.plan.extra_times;
  named.insert(points.begin(), points.end());
  const std::int64_t most = 2 * std::max(least, std::ssize(named));
  std::int64_t steps = 1;
  for (const double time : named) {
    const std::optional<double> parts = small_denominator((time - start_) / (end_.value() - start_));
    if (parts) steps = std::lcm(steps, static_cast<std::int64_t>(*parts));
    if (!parts || steps > most) return static_cast<double>(least);
  }
  const std::int64_t multiple = (least + steps - 1) / steps;
  return static_cast<double>(multiple * steps);
}

void TimeGrid::read_section(const Time& time, const std::vector<double>& points) {
  const Model& model = lowering_.model;
  const auto number = [&](const Expr& expr, const char* what) { return constant_number(expr, lowering_, what); };
  if (time.start) start_ = number(*time.start, "start");
  if (time.end) end_ = number(*time.end, "end");
  if (time.dt) dt_ = number(*time.dt, "dt");
  const bool has_spacing = time.steps || time.dt;
  if (!end_ && !has_spacing && !points.empty()) end_ = std::ranges::max(points);
  if (end_ && *end_ <= start_)
    throw InputError((time.end ? time.end : time.points)->at,
                     fmt::format("end ({}) must come after start ({})", *end_, start_));
  if (dt_ <= 0) throw InputError(time.dt->at, fmt::format("dt must be above 0, not {}", dt_));
  if (model.step && !has_spacing && points.empty() && (end_ || has_equations(model))) {
    throw InputError(time.at.file ? time.at : model.at,
                     "step runs at the dates, and time gives none: it needs steps or dt",
                     "for example {end: 1, steps: 100}");
  }
  discrete_ = !end_ && !time.dt && !has_equations(model);
  if (discrete_ && refinement_ > 1) {
    throw InputError(time.at.file ? time.at : lowering_.model.at,
                     "time is discrete here, so its steps cannot be halved",
                     "give time an end or a dt to make it continuous");
  }

  double steps = ir::kMaxCount - 1;
  if (time.steps) steps = constant_whole(*time.steps, lowering_, "steps", 1, 1e18);
  if (end_ && time.dt) {
    const double exact = (*end_ - start_) / dt_;
    if (time.steps && std::abs(exact - steps) > slack_in_steps(exact)) {
      throw InputError(time.at, fmt::format("end, steps and dt disagree: end and dt give {} steps", exact),
                       "leave one out");
    }
    steps = std::max(1.0, std::ceil(exact - slack_in_steps(exact)));
    even_ = std::abs(exact - steps) <= slack_in_steps(exact);
  } else if (end_) {
    if (!has_spacing) steps = 1;
    dt_ = (*end_ - start_) / steps;
  } else if (time.steps) {
    end_ = start_ + steps * dt_;
  }
  // A lone step must run up to the end, so there the end is a date.
  if (end_ && (ignores_dates() || (!has_spacing && !(model.step && !has_equations(model))))) {
    steps = steps_without_dates(points);
    dt_ = (*end_ - start_) / steps;
    same_time_ = 1e-13 * steps;
    has_regular_dates_ = false;
    even_ = true;
  }
  if (ignores_dates()) has_regular_dates_ = false;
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
  if (end_ && !lowering_.model.time->end && lowering_.model.time->steps)
    end_ = (offset + regular_steps_ * numerator) / denominator;
  offset_ = lowering_.builder.parameter(offset);
  numerator_ = lowering_.builder.parameter(numerator);
  denominator_ = lowering_.builder.parameter(denominator);
}

std::optional<int> TimeGrid::regular_point_at(double time) const {
  if (end_ && std::abs(time - *end_) <= slack_in_steps(regular_steps_) * dt_) return regular_steps_;
  const double steps = (time - start_) / dt_;
  if (std::abs(steps - std::rint(steps)) > slack_in_steps(time / dt_)) return {};
  if (std::rint(steps) == 0 && lowering_.uses_solver && time - start_ > resolution_at(time)) return {};
  return static_cast<int>(std::rint(steps));
}

void TimeGrid::require_inside(double time, const Position& at) const {
  const double last = end_.value_or(start_ + ir::kMaxCount / 2 * dt_);
  const double margin = slack_in_steps(regular_steps_) * dt_;
  if (time >= start_ - resolution() && time <= last + margin) return;
  refuse_time_outside(lowering_.model, time, at, start_, last);
}

int TimeGrid::point_at(double time, const Position& at) {
  require_inside(time, at);
  const auto extra = std::ranges::lower_bound(extras_, time - resolution_at(time));
  const int extras_before = static_cast<int>(extra - extras_.begin());
  if (const std::optional<int> regular = regular_point_at(time)) return *regular + extras_before;
  if (discrete_ && !lowering_.model.is_of_stream_1) {
    throw InputError(at, fmt::format("the time {} is between steps, and time is discrete here", time),
                     "give time an end or a dt to make it continuous");
  }
  if (extra == extras_.end() || *extra - time > resolution_at(time)) {
    if (!flows_ && !lowering_.model.is_of_stream_1) {
      throw InputError(at,
                       fmt::format("the time {} is between two dates, and the step cannot be split there: not all "
                                   "that it changes depends on dt, or it reads step_index",
                                   time),
                       fmt::format("name a date; or add points: [{}] under time, which runs the step once more", time));
    }
    missed_.insert(time);
  }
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
  return even_ && extras_.empty() ? dt_value_ : unsplit_time(whole_add(step, 1)) - unsplit_time(step);
}

Value TimeGrid::unsplit(Value point) const {
  return refinement_ == 1 ? point : safe_index(floor(point * (1 / splits_)), ir::kMaxCount);
}

Value TimeGrid::is_unsplit(Value point) const {
  return refinement_ == 1 ? 1.0 : equal(unsplit(point) * splits_, point);
}

Value TimeGrid::time(Value point) const {
  if (refinement_ == 1) return unsplit_time(point);
  const Value before = unsplit(point);
  return unsplit_time(before) + (point - before * splits_) * dt(point);
}

Value TimeGrid::dt(Value step) const { return unsplit_dt(unsplit(step)) * (1 / splits_); }

Value TimeGrid::just_after(Value time) const { return min(time + hair(), end_value_); }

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

/// Splitting the steps of a lone `step` makes more dates.
bool TimeGrid::is_all_dates() const { return !has_other_points_ && (refinement_ == 1 || lowering_.model.sde.empty()); }

Value TimeGrid::is_date(Value point) const {
  if (is_all_dates() || !has_dates()) return has_dates() ? 1 : 0;
  if (!has_other_points_) return is_unsplit(point);
  ir::Builder& builder = lowering_.builder;
  const auto is_in = [&, whole = unsplit(point)](ir::ArrayId list) {
    return equal(builder.load(list, whole_subtract(builder.search(list, whole), 1)), whole);
  };
  const Value is_listed = listed_dates_.empty() ? 0.0 : is_in(date_points_);
  return is_unsplit(point) & (has_regular_dates_ ? is_listed | !is_in(extra_points_) : is_listed);
}

Value TimeGrid::is_shown(Value point) const { return has_dates() ? is_unsplit(point) : 1.0; }

void TimeGrid::pass_date(Value point) const {
  ir::Builder& builder = lowering_.builder;
  builder.set(dates_passed_, whole_add(builder.get(dates_passed_), 1));
  builder.set(last_date_, time(point));
}

Clock TimeGrid::clock_of_date(const Clock& now) const {
  note_dates_are_read();
  ir::Builder& builder = lowering_.builder;
  const bool are_even = has_regular_dates_ && even_ && listed_dates_.empty();
  return {now.t, [=, this, &builder, t = now.t] { return are_even ? dt_value_ : t() - builder.get(last_date_); },
          [this, &builder] { return is_all_dates() ? builder.step_index() : builder.get(dates_passed_); }};
}

std::shared_ptr<const Clock> TimeGrid::clock_at(const std::function<Value()>& point) const {
  const bool has_sde = has_equations(lowering_.model);
  const auto require = [this](bool has_value, const char* name) {
    note_dates_are_read();
    if (has_value) return;
    throw InputError(lowering_.builder.position(),
                     fmt::format("time has no steps or dt, so '{}' has no value here", name));
  };
  Clock clock{[=, this] { return lowering_.time_arithmetic.note_time(time(point()), slack_); },
              [=, this] {
                require(has_regular_dates_, "dt");
                return has_sde ? dt_value_ : regular_step();
              },
              point};
  clock.step_index = clock.dates = [=, this] {
    require(has_dates(), "step_index");
    // A path that stands inside a step has not yet passed the date at its end.
    return is_all_dates() && !lowering_.plan.cuts_steps ? point() : lowering_.builder.get(dates_passed_);
  };
  clock.numbers_draws_along_path = has_sde || lowering_.plan.cuts_steps;
  return std::make_shared<Clock>(clock);
}

}  // namespace mcsim
