#include "models/lower/time/schedule.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "models/lower/language/expression.hpp"
#include "models/lower/lowering.hpp"

namespace mcsim {

std::vector<double> times_up_to_end(const Expr& list, Lowering& lowering) {
  const Timeline& timeline = *lowering.timeline;
  std::vector<double> times = constant_list(list, lowering, "an event's time");
  std::erase_if(times, [&](double time) { return timeline.end() && time > *timeline.end() + timeline.resolution(); });
  return times;
}

Period::Period(const Expr& every, const std::optional<Expr>& from, Lowering& lowering)
    : length(constant_number(every, lowering, "every")), length_at(every.at), first_at(from ? from->at : every.at) {
  if (length <= 0) throw InputError(every.at, fmt::format("every must be above 0, not {}", length));
  first = from ? constant_number(*from, lowering, "from") : lowering.timeline->start() + length;
}

std::vector<double> Period::times(const Timeline& timeline) const {
  constexpr double kMostTimes = 1e6;
  const double count = std::floor((timeline.end().value() + timeline.resolution() - first) / length) + 1;
  if (count > kMostTimes)
    throw InputError(length_at, fmt::format("this event comes {:.0f} times; the limit is {:.0f}", count, kMostTimes));
  std::vector<double> all(static_cast<std::size_t>(std::max(count, 0.0)));
  for (std::size_t i = 0; i < all.size(); ++i) all[i] = first + static_cast<double>(i) * length;
  return all;
}

Schedule::Schedule(Lowering& lowering, const std::vector<double>& times, const Position& at)
    : builder_(lowering.builder), size_(static_cast<int>(times.size())), cursor_(builder_.variable(ir::Type::Whole)) {
  std::vector<int> order(times.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, [&](int a, int b) { return times[a] < times[b]; });
  std::vector<double> points;
  for (const int place : order) {
    points.push_back(lowering.timeline->mark(times[place], at));
    if (points.size() > 1 && points.back() == points[points.size() - 2] && lowering.timeline->has_all_marks()) {
      throw InputError(at, fmt::format("the time {} is listed twice", times[place]));
    }
  }
  points.push_back(__builtin_inf());  // This last entry is never due, so the cursor stays in range.
  points_ = builder_.data(std::make_shared<const std::vector<double>>(std::move(points)));
  if (!std::ranges::is_sorted(order))
    places_ = builder_.data(std::make_shared<const std::vector<double>>(order.begin(), order.end()));
  builder_.in_path(builder_.program().init, [&] { builder_.set(cursor_, 0); });
}

ir::Value Schedule::is_due(const Clock& clock) const {
  const ir::Value next = builder_.load(points_, builder_.get(cursor_));
  return equal(next, clock.position());
}

ir::Value Schedule::is_over() const { return equal(builder_.get(cursor_), size_); }

ir::Value Schedule::take() const {
  const ir::Value cursor = builder_.get(cursor_);
  builder_.set(cursor_, whole_add(cursor, 1));
  return safe_index(places_ ? builder_.load(*places_, cursor) : cursor, size_);
}

}  // namespace mcsim
