#include "models/estimators/sensitivities/sensitivities.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <utility>

#include "models/estimators/sensitivities/differences.hpp"
#include "models/estimators/sensitivities/differentiate.hpp"
#include "models/estimators/sensitivities/reach.hpp"

namespace mcsim::estimators {

using ir::Value;

namespace {

/// One entry of the section.
struct Request {
  std::string key;
  Position at;
  std::vector<int> directions;  // one or two
};

/// A request is met for a column by at most one tangent, and differences along the remaining directions.
struct Route {
  std::optional<int> tangent;
  std::vector<int> differences;
  bool moves_given = false;
  bool operator==(const Route&) const = default;
};

/// weight * (column + offset) of a run.
struct Term {
  int run = 0, offset = 0;
  double weight = 0;
};

/// The weights of several terms add up to 0, so the sum can be of changes, and is exactly 0 where nothing changes.
Value weighted_sum(Composition& path, const std::vector<Term>& terms, Value column) {
  const auto value = [&](const Term& term) { return path.recorded(term.run, whole_add(column, term.offset)); };
  const Value first = value(terms[0]);
  Value sum = terms.size() == 1 ? first : 0.0;
  for (const Term& term : std::span(terms).subspan(1)) {
    sum = fma(path.builder().parameter(term.weight), value(term) - first, sum);
  }
  return sum;
}

Value checked(ir::Builder& builder, Value counted, Value derivative, const std::string& key) {
  builder.fail_if(counted & !is_finite(derivative), fmt::format("this output's derivative by {} is not finite", key),
                  {{"derivative", derivative}});
  return derivative;
}

class SensitivityPlanner {
 public:
  SensitivityPlanner(const MovedModels& models, Composition& path, std::vector<ColumnPlan>& columns)
      : models_(models), path_(path), columns_(columns) {
    for (int i = 0; i < std::ssize(models.directions()); ++i) {
      const Neighbourhood near = find_neighbourhood(models, i);
      axes_.push_back({find_reach(models.centre(), models.directions()[i], near.models), near.side});
    }
    runs_[models.along(0, 0)] = {};
  }

  void plan(const std::vector<Request>& requests, const LowerOptions& options) {
    choose_steps(requests);
    for (const Request& request : requests) {
      for (const OutputLayout& output : models_.centre().outputs) add_output(request, output);
      flush(request);
    }
    for (const auto& [shifts, run] : runs_) {
      std::vector<Direction> tangents;
      for (const int direction : run.tangents) tangents.push_back(models_.directions()[direction]);
      path_.run(run.index) = differentiate(models_.lower_at(shifts, options), tangents);
    }
  }

 private:
  struct Axis {
    Reaches reaches;
    int side = 0;
    double step = 0;
    std::vector<int> jumps, kinks;  // columns
  };
  struct Run {
    int index = 0;
    std::vector<int> tangents;
  };
  /// Neighbouring columns of one entry of the model that take one route, so that a loop serves them.
  struct Stretch {
    int first = 0, count = 0;
    Route route;
    Position at;
  };

  Route route_of(const Request& request, int column) const {
    Route route;
    // A direction that does not reach the column makes the best tangent, which is exactly 0.
    std::vector<int> directions = request.directions;
    const auto reach = [&](int direction) { return axes_[direction].reaches.columns[column]; };
    std::ranges::stable_sort(directions, {}, reach);
    for (const int direction : directions) {
      if (!route.tangent && reach(direction) != Reach::Rough) {
        route.tangent = direction;
      } else {
        route.differences.push_back(direction);
        route.moves_given = route.moves_given || axes_[direction].reaches.moves_given[column];
      }
    }
    return route;
  }

  void choose_steps(const std::vector<Request>& requests) {
    std::map<int, std::vector<int>> differenced;
    std::map<int, std::vector<int>> twice;
    for (const Request& request : requests) {
      for (int column = 0; column < std::ssize(columns_); ++column) {
        if (columns_[column].value.empty()) continue;
        for (const int direction : route_of(request, column).differences) {
          differenced[direction].push_back(column);
          if (is_twice_by(request, direction) && axes_[direction].side == 0) twice[direction].push_back(column);
        }
      }
    }
    for (auto& [direction, columns] : differenced) {
      Axis& axis = axes_[direction];
      axis.jumps = find_jumps(models_, direction, axis.side, columns);
      std::erase_if(columns, [&](int column) { return std::ranges::count(axis.jumps, column) > 0; });
      axis.step = choose_step(models_, direction, axis.side, columns);
    }
    for (const auto& [direction, columns] : twice) axes_[direction].kinks = find_kinks(models_, direction, columns);
  }

  static bool is_twice_by(const Request& request, int direction) {
    return std::ranges::count(request.directions, direction) == 2;
  }

  /// All but where its sums lie.
  ColumnPlan::Derivative describe(const Request& request, const Route& route, const std::vector<Term>& terms,
                                  int column) const {
    ColumnPlan::Derivative derivative{request.key, route.differences.empty() ? "pathwise" : "finite_difference"};
    derivative.is_reached = std::ranges::none_of(
        request.directions, [&](int direction) { return axes_[direction].reaches.columns[column] == Reach::None; });
    for (const int direction : route.differences) {
      const Axis& axis = axes_[direction];
      const bool has_kink = is_twice_by(request, direction) && std::ranges::count(axis.kinks, column) > 0;
      if (derivative.is_reached && (has_kink || std::ranges::count(axis.jumps, column) > 0)) derivative.exists = false;
    }
    if (route.tangent) return derivative;
    for (const Term& term : terms) derivative.weight = std::max(derivative.weight, std::abs(term.weight));
    derivative.is_central_slope = terms.size() == 2;
    return derivative;
  }

  Term term_at(const MovedModels::Shifts& shifts, std::optional<int> tangent, double weight) {
    const auto [slot, fresh] = runs_.try_emplace(shifts);
    Run& run = slot->second;
    if (fresh) {
      std::string note;
      for (std::size_t i = 0; i < shifts.size(); ++i) {
        const Direction& d = models_.directions()[i];
        if (shifts[i] != 0) note += fmt::format(", with {} moved to {} for a sensitivity", d.name, d.value + shifts[i]);
      }
      run.index = path_.add_run({}, note);
    }
    if (!tangent) return {run.index, 0, weight};
    if (std::ranges::count(run.tangents, *tangent) == 0) run.tangents.push_back(*tangent);
    const int place = static_cast<int>(std::ranges::find(run.tangents, *tangent) - run.tangents.begin());
    return {run.index, (place + 1) * models_.centre().program.columns, weight};
  }

  std::vector<Term> terms_of(const Route& route) {
    std::map<int, int> orders;
    for (const int direction : route.differences) ++orders[direction];
    std::vector<std::pair<MovedModels::Shifts, double>> points{{models_.along(0, 0), 1}};
    for (const auto& [direction, order] : orders) {
      for (auto [shifts, weight] : std::exchange(points, {})) {
        for (const StencilPoint& point : stencil(order, axes_[direction].side, axes_[direction].step)) {
          shifts[direction] = point.shift;
          points.emplace_back(shifts, weight * point.weight);
        }
      }
    }
    std::vector<Term> terms;
    terms.reserve(points.size());
    for (const auto& [shifts, weight] : points) terms.push_back(term_at(shifts, route.tangent, weight));
    return terms;
  }

  void add_output(const Request& request, const OutputLayout& output) {
    for (int column = output.first_column; column < output.first_column + output.columns(); ++column) {
      Route route = route_of(request, column);
      const bool same_entry = output.at.line == stretch_.at.line && output.at.column == stretch_.at.column;
      if (!same_entry || column != stretch_.first + stretch_.count || route != stretch_.route) flush(request);
      if (stretch_.count++ == 0) stretch_ = {column, 1, std::move(route), output.at};
    }
  }

  void flush(const Request& request) {
    const Stretch stretch = std::exchange(stretch_, {});
    if (stretch.count == 0) return;
    const std::vector<Term> terms = terms_of(stretch.route);
    for (int column = stretch.first; column < stretch.first + stretch.count; ++column) {
      columns_[column].sensitivities.push_back(describe(request, stretch.route, terms, column));
    }
    if (stretch.route.moves_given) return add_ratios(stretch, terms, request.key);
    const int first = path_.add_columns(
        stretch.count, stretch.at, [&path = path_, terms, first = stretch.first, key = request.key](Value i) {
          const Value column = whole_add(i, first);
          const Value counted = !is_nan(path.recorded(0, column));
          const Value derivative = checked(path.builder(), counted, weighted_sum(path, terms, column), key);
          return select(counted, derivative, std::numeric_limits<double>::quiet_NaN());
        });
    for (int i = 0; i < stretch.count; ++i) columns_[stretch.first + i].sensitivities.back().quantity = {first + i};
  }

  /// Each term is a conditional mean of its own, E[X * counted] / E[counted], since its run counts other paths.
  void add_ratios(const Stretch& stretch, const std::vector<Term>& terms, const std::string& key) {
    std::vector<int> firsts;
    for (const Term& term : terms) {
      for (const bool is_numerator : {true, false}) {
        const auto formula = [&path = path_, term, is_numerator, first = stretch.first, key](Value i) {
          const Value counted = !is_nan(path.recorded(term.run, whole_add(i, first)));
          if (!is_numerator) return counted;
          const Value value = path.recorded(term.run, whole_add(i, first + term.offset));
          return select(counted, checked(path.builder(), counted, value, key), 0);
        };
        firsts.push_back(path_.add_columns(stretch.count, stretch.at, formula));
      }
    }
    const auto value = [terms](std::span<const double> means) {
      double sum = 0;
      for (std::size_t k = 1; k < terms.size(); ++k) {
        sum += terms[k].weight * (means[2 * k] / means[2 * k + 1] - means[0] / means[1]);
      }
      return sum;
    };
    for (int i = 0; i < stretch.count; ++i) {
      DerivedPlan plan{key, {}, value};
      for (const int first : firsts) plan.quantities.push_back({first + i});
      columns_[stretch.first + i].sensitivities.back().of_means = std::move(plan);
    }
  }

  const MovedModels& models_;
  Composition& path_;
  std::vector<ColumnPlan>& columns_;
  std::vector<Axis> axes_;
  std::map<MovedModels::Shifts, Run> runs_;
  Stretch stretch_;
};

}  // namespace

void plan_sensitivities(const Model& model, const LoweredModel& lowered, const LowerOptions& options,
                        const LowerOptions& surveyed, Composition& path, std::vector<ColumnPlan>& columns) {
  if (model.sensitivities.empty()) return;
  std::vector<Direction> directions;
  std::vector<Request> requests;
  for (const Sensitivity& sensitivity : model.sensitivities) {
    Request request{.at = sensitivity.front().at};
    for (const Named& name : sensitivity) {
      const Direction direction = find_direction(name, lowered.parameters);
      const auto place = std::ranges::find(directions, direction.name, &Direction::name) - directions.begin();
      if (place == std::ssize(directions)) directions.push_back(direction);
      request.directions.push_back(static_cast<int>(place));
      request.key += (request.key.empty() ? "" : ",") + name.name;
    }
    if (std::ranges::count(requests, request.key, &Request::key) > 0) {
      throw InputError(request.at, fmt::format("the sensitivity by {} is listed twice", request.key));
    }
    requests.push_back(std::move(request));
  }
  const MovedModels models(model, lowered.parameters, std::move(directions), surveyed);
  SensitivityPlanner(models, path, columns).plan(requests, options);
}

}  // namespace mcsim::estimators
