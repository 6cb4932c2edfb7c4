#include "engine/study/learning/following.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>
#include <utility>

#include "models/estimators/sensitivities/step_length.hpp"
#include "models/lower/language/names.hpp"
#include "models/read/mentions.hpp"

namespace mcsim::learning {
namespace {

using estimators::MovedModels;

/// At its optimum, the output's mean does not change with the rule to first order.
bool may_keep_rule(const RunContext& context, const estimators::Request& request) {
  const std::vector<OutputLayout>& outputs = context.plain.outputs;
  return is_plain_slope(request) && outputs.size() == 1 && !outputs[0].requests.has_tails() &&
         context.model.derived.empty();
}

/// A function of the whole state is the same wherever the paths start.
bool only_moves_start(const Course& course, const Model& lifted, const estimators::Direction& direction) {
  Model model = course.model;
  const auto sees_all = [](const auto& entry) { return entry.visible.empty(); };
  if (direction.parameter >= std::ssize(model.parameters) || !std::ranges::all_of(model.decisions, sees_all) ||
      !std::ranges::all_of(model.conditional_means, sees_all))
    return false;
  model.state.clear();
  model.inputs.clear();
  model.fit.reset();
  for (const Output& output : model.outputs) model.state.push_back({{output.name}, output.value});
  return !paths_depend_on(std::move(model), {lifted.parameters[direction.parameter].name});
}

/// Gives the directions that the fits must follow, and for each whether its curvature matters too.
std::map<int, bool> directions_to_follow(const Course& course, const MovedModels& models) {
  const Model lifted = models.model_at({});
  std::map<int, bool> directions;
  for (const estimators::Request& request : models.requests()) {
    if (course.subject == kRule && may_keep_rule(course.context, request)) continue;
    std::vector<int> moving = request.directions;
    std::erase_if(moving,
                  [&](int direction) { return only_moves_start(course, lifted, models.directions()[direction]); });
    const bool is_only_objective = course.subject == kRule && course.context.plain.outputs.size() == 1;
    if (moving.size() == 2 && moving[0] != moving[1] && !is_only_objective) {
      throw InputError(
          request.at,
          fmt::format(
              "'{}' would be wrong: what is learnt follows one parameter at a time, and both of these change it",
              request.key),
          "sweep one of the two, and take the sensitivity by the other");
    }
    for (const int direction : moving) directions[direction] |= moving.size() == 2 && !is_only_objective;
  }
  return directions;
}

/// Gives the parabola through the centre's table and those at two shifts.
Regression::Slope slope_through(const Regression& centre, const std::array<double, 2>& shifts,
                                const std::array<const Regression*, 2>& moved, bool curves) {
  Regression::Slope slope;
  for (std::size_t i = 0; i < centre.table.size(); ++i) {
    const double one = (moved[0]->table[i] - centre.table[i]) / shifts[0],
                 other = (moved[1]->table[i] - centre.table[i]) / shifts[1];
    const double second = (one - other) / (shifts[0] - shifts[1]);
    slope.first.push_back(one - second * shifts[0]);
    if (curves) slope.second.push_back(second);
  }
  return slope;
}

std::ptrdiff_t count_occasions(const Model& model, int subject) {
  return lower(model, {.subject = subject}).occasions->count();
}

}  // namespace

bool moves_standing(const Course& course) {
  Model asked = course.model;
  asked.sensitivities = course.context.model.sensitivities;
  if (asked.sensitivities.empty()) return false;
  const MovedModels models(asked, {});
  const Model lifted = models.model_at({});
  NameSet moved;
  for (const estimators::Direction& direction : models.directions())
    moved.insert(lifted.parameters[direction.parameter].name);
  Names names(lifted);
  for (const auto& parameter : lifted.parameters) {
    if (names.reaches_any(parameter.value.expr, NameSet(moved), Names::Through::All)) moved.insert(parameter.name);
  }
  const ConditionalMean& mean = lifted.conditional_means[course.subject];
  return names.reaches_any(mean.of, moved) || (mean.discount && names.reaches_any(*mean.discount, moved));
}

Task<std::vector<Regression>> with_slopes(const Course& course, Training train, const Round& last,
                                          std::vector<Regression> fits) {
  Model asked = course.model;
  asked.sensitivities = course.context.model.sensitivities;
  if (asked.sensitivities.empty()) co_return fits;
  const MovedModels models(asked, {});
  const std::vector<Regression> centre = fits;
  Round round = last;
  round.frames = &centre;
  const std::vector<int> target(1, 0);
  const std::map<int, bool> directions = directions_to_follow(course, models);
  for (const std::pair<const int, bool>& entry : directions) {
    const int direction = entry.first, side = find_neighbourhood(models, direction).side;
    const estimators::Direction& named = models.directions()[direction];
    const double step = lengthen_step(models, direction, side, target, choose_step(models, direction, side, target));
    const std::array shifts = side == 0 ? std::array{step, -step} : std::array{side * step, 2 * side * step};
    std::vector<Lesson> lessons;
    for (const double shift : shifts) {
      Course moved = course;
      moved.model = models.model_at({{direction, shift}});
      moved.model.sensitivities.clear();
      if (count_occasions(moved.model, course.subject) != count_occasions(course.model, course.subject)) {
        throw InputError(named.at,
                         fmt::format("'{}' changes how many times a decision or a conditional mean comes", named.name),
                         "give those times as shares of it, as in at: T*linspace(0.02, 1, 50)");
      }
      Lesson lesson = co_await train(moved, round);
      lessons.push_back(std::move(lesson));
    }
    for (std::size_t i = 0; i < fits.size(); ++i) {
      fits[i].slopes.push_back(
          slope_through(centre[i], shifts, {&lessons[0].fits[i], &lessons[1].fits[i]}, entry.second));
      fits[i].slopes.back().direction = named.name;
    }
  }
  co_return fits;
}

}  // namespace mcsim::learning
