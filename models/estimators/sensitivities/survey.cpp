#include "models/estimators/sensitivities/survey.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "models/estimators/pilot.hpp"
#include "models/estimators/sensitivities/step_length.hpp"
#include "models/estimators/sensitivities/windows.hpp"
#include "models/lower/language/branch_marks.hpp"

namespace mcsim::estimators {
namespace {

/// Up to this many directions of one parameter are looked at one by one.
constexpr std::size_t kMostLookedAtAlone = 3;
/// Up to this many directions that make paths jump take differences, which are less noisy than the boundaries' term.
constexpr std::size_t kMostDifferenced = 2;

std::vector<std::vector<double>> probabilities_of(const OutputLayout& output) {
  std::vector<std::vector<double>> all = output.requests.derived_levels;
  for (const auto list : {&Requests::quantiles, &Requests::tail_means, &Requests::lower_tail_means}) {
    if (!(output.requests.*list).empty()) all.push_back(output.requests.*list);
  }
  return all;
}

bool moves_levels(const LoweredModel& centre, const Neighbourhood& near) {
  return !std::ranges::equal(centre.outputs, near.models[0].outputs, {}, probabilities_of, probabilities_of);
}

}  // namespace

Survey::Survey(const Model& model, const MovedModels& models)
    : models_(models),
      is_of_stream_1_(model.is_of_stream_1),
      allows_backwards_(model.run.sampling < Sampling::Sobol && !is_of_stream_1_),
      axes_(models.directions().size()) {
  for (const OutputLayout& output : models.centre().outputs) {
    for (int column = output.first_column; column < output.first_column + output.columns(); ++column) {
      columns_.push_back(column);
      if (!probabilities_of(output).empty()) with_levels_.insert(column);
    }
  }
  std::ranges::sort(columns_);
  find_reaches();
  if (!is_of_stream_1_) sightings_ = watch_short_pilot(models.centre().program);
  if (!is_of_stream_1_) find_wild_tangents();
  if (!is_of_stream_1_) choose_boundaries();
  // One element may reach less than all of them together do, and a difference must know its own domain.
  for (const Request& request : models.requests()) {
    const auto differs = [&](int column) { return !route_of(request, column).differences.empty(); };
    if (std::ranges::none_of(columns_, differs)) continue;
    for (const int direction : request.directions) {
      if (axes_[direction].is_joint) look_alone(direction);
    }
  }
  choose_steps();
  if (!is_of_stream_1_) look_for_ties();
}

void Survey::find_reaches() {
  std::map<int, std::vector<int>> by_parameter;
  for (int i = 0; i < std::ssize(axes_); ++i) by_parameter[models_.directions()[i].parameter].push_back(i);
  for (const auto& [parameter, group] : by_parameter) {
    const bool is_large = group.size() > kMostLookedAtAlone && !is_of_stream_1_;
    const std::optional<Neighbourhood> near = is_large ? find_joint_neighbourhood(models_, group) : std::nullopt;
    if (!near) {
      for (const int direction : group) look_alone(direction);
      for (const int direction : group) groups_.push_back({direction});
      continue;
    }
    std::vector<Direction> directions;
    for (const int direction : group) directions.push_back(models_.directions()[direction]);
    const auto reaches = std::make_shared<const Reaches>(find_reach(models_.centre(), directions, near->models));
    for (const int direction : group) axes_[direction] = {reaches, true, 0, moves_levels(models_.centre(), *near)};
    groups_.push_back(group);
  }
}

void Survey::look_alone(int direction) {
  const Neighbourhood near = find_neighbourhood(models_, direction);
  const std::span own(&models_.directions()[direction], 1);
  axes_[direction] = {std::make_shared<const Reaches>(find_reach(models_.centre(), own, near.models)), false, near.side,
                      moves_levels(models_.centre(), near)};
}

/// A root's slope has no bound near 0, so tangents that pass there have no variance, though their mean is right. At a
/// pole the value may jump.
void Survey::find_wild_tangents() {
  constexpr std::size_t kMostAffordable = 8;
  const auto add_directions_to = [&](const std::set<int>& temps) {
    for (int direction = 0; direction < std::ssize(axes_); ++direction) {
      const auto moves = [&](int temp) { return has(axes_[direction].reaches->temps[temp], Reach::Slope); };
      if (std::ranges::any_of(temps, moves)) wild_.insert(direction);
    }
  };
  add_directions_to(sightings_.zeros_under_roots);
  if (wild_.size() > kMostAffordable) wild_.clear();
  add_directions_to(sightings_.poles);
}

void Survey::choose_boundaries() {
  windows_.emplace();  // So the routes show what the boundaries could serve.
  std::set<const Reaches*> served;
  MovedModels::Shifts shifts;
  for (const Request& request : models_.requests()) {
    if (std::ranges::none_of(columns_, [&](int column) { return route_of(request, column).crosses_boundaries; }))
      continue;
    const int direction = request.directions[0];
    shifts[direction] = (axes_[direction].side < 0 ? -1 : 1) * joint_shift(models_, direction);
    served.insert(axes_[direction].reaches.get());
  }
  windows_.reset();
  if (shifts.size() <= kMostDifferenced) return;
  const ir::Program& program = models_.centre().program;
  std::set<Comparison> comparisons;
  ir::for_each_path_statement(program, [&](const ir::Statement& s) {
    if (!is_users_ordering(program, s)) return;
    for (const Reaches* reaches : served) {
      const auto has_slope = [&](ir::Operand x) {
        return !x.is_literal() && has(reaches->temps[x.temp], Reach::Slope);
      };
      if (std::ranges::any_of(s.operands, has_slope)) comparisons.insert(comparison_of(program, s));
    }
  });
  if (const std::optional<LoweredModel> moved = models_.try_at(shifts))
    windows_ = choose_windows(program, moved->program, comparisons);
}

bool Survey::has_tangent(int direction, int column, bool is_first_order) const {
  const Axis& axis = axes_[direction];
  const Reach ways = reach(direction, column);
  if (has(ways, Reach::Rough) || (ways != Reach::None && wild_.contains(direction))) return false;
  // The host's numbers are differenced in setup, which only a sweep backwards can use.
  if (has(ways, Reach::Host) && !(is_first_order && axis.is_joint && allows_backwards_)) return false;
  return !has(ways, Reach::Steps) ||
         (is_first_order && windows_ && !axis.reaches->moves_given[column] && !with_levels_.contains(column));
}

Route Survey::route_of(const Request& request, int column) const {
  Route route;
  // A direction that does not reach the column makes the best tangent, which is exactly 0.
  std::vector<int> directions = request.directions;
  std::ranges::stable_sort(directions, {}, [&](int direction) {
    return reach(direction, column) == Reach::None ? 0 : reach(direction, column) == Reach::Slope ? 1 : 2;
  });
  for (const int direction : directions) {
    if (!route.tangent && !request.step && has_tangent(direction, column, is_plain_slope(request))) {
      route.tangent = direction;
      route.crosses_boundaries = has(reach(direction, column), Reach::Steps);
    } else {
      route.differences.push_back(direction);
      route.moves_given = route.moves_given || axes_[direction].reaches->moves_given[column];
    }
  }
  return route;
}

const Pilot& Survey::short_pilot() {
  if (sightings_.pilot.empty()) sightings_.pilot = run_measured_pilot(models_.centre().program, kShortPilotPaths);
  return sightings_.pilot;
}

void Survey::choose_steps() {
  std::map<int, std::set<int>> differenced, twice;
  std::set<int> is_noisy;
  for (const Request& request : models_.requests()) {
    for (const int column : request.step ? std::vector<int>() : columns_) {
      for (const int direction : route_of(request, column).differences) {
        differenced[direction].insert(column);
        if (std::ranges::count(request.directions, direction) == 2) twice[direction].insert(column);
        // The solver's choice of steps counts as rough, though it hardly moves a value.
        const Reach jumping = models_.centre().uses_solver ? Reach::Steps : Reach::Steps | Reach::Rough;
        if (request.directions.size() == 2 || wild_.contains(direction) || has(reach(direction, column), jumping))
          is_noisy.insert(direction);
      }
    }
  }
  for (const auto& [direction, all] : differenced) {
    Axis& axis = axes_[direction];
    std::vector<int> columns(all.begin(), all.end());
    axis.jumps = find_jumps(models_, direction, axis.side, columns);
    std::erase_if(columns, [&](int column) { return std::ranges::count(axis.jumps, column) > 0; });
    axis.step = choose_step(models_, direction, axis.side, columns);
    const bool may_kink =
        twice.contains(direction) ||
        (!is_of_stream_1_ && may_have_kink(short_pilot(), find_neighbourhood(models_, direction), columns));
    if (axis.side == 0 && may_kink) axis.kinks = find_kinks(models_, direction, columns);
    if (is_noisy.contains(direction) && !is_of_stream_1_ && !columns.empty())
      axis.step = lengthen_step(models_, direction, axis.side, columns, axis.step);
  }
}

/// A tangent takes one side of a corner, which is wrong if many paths sit on it and its sides differ.
void Survey::look_for_ties() {
  for (const std::vector<int>& group : groups_) {
    const auto meets_tie = [&](int direction) {
      return std::ranges::any_of(sightings_.ties,
                                 [&](int temp) { return has(axes_[direction].reaches->temps[temp], Reach::Slope); });
    };
    if (std::ranges::none_of(group, meets_tie)) continue;
    const std::optional<Neighbourhood> near = find_joint_neighbourhood(models_, group);
    if (!near || !may_have_kink(short_pilot(), *near, columns_)) continue;
    for (const int direction : group) axes_[direction].kinks = find_kinks(models_, direction, columns_);
  }
}

}  // namespace mcsim::estimators
