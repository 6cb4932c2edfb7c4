#include "models/estimators/sensitivities/sensitivities.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <utility>

#include "models/estimators/sensitivities/runs.hpp"

namespace mcsim::estimators {

using ir::Value;

namespace {

/// The weights of several terms add up to 0, so the sum can be of changes, and is exactly 0 where nothing changes.
Value weighted_sum(Composition& path, const std::vector<Term>& terms, double Term::*weight, Value column) {
  const auto value = [&](const Term& term) { return path.recorded(term.run, whole_add(column, term.offset)); };
  const Value first = value(terms[0]);
  Value sum = terms.size() == 1 && weight == &Term::weight ? first : 0.0;
  for (const Term& term : std::span(terms).subspan(1)) {
    sum = fma(path.builder().parameter(term.*weight), value(term) - first, sum);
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
  SensitivityPlanner(const Model& model, const MovedModels& models, const Survey& survey, SensitivityRuns& runs,
                     Composition& path, std::vector<ColumnPlan>& columns)
      : is_of_stream_1_(model.is_of_stream_1),
        models_(models),
        survey_(survey),
        runs_(runs),
        path_(path),
        columns_(columns) {}

  void plan() {
    for (const Request& request : models_.requests()) {
      for (const OutputLayout& output : models_.centre().outputs) add_output(request, output);
      flush(request);
    }
  }

 private:
  /// These are neighbouring columns of one entry of the model that take one route, so that a loop serves them.
  struct Stretch {
    int first = 0, count = 0;
    Route route;
    Position at;
  };

  /// Gives all but where its sums lie.
  ColumnPlan::Derivative describe(const Request& request, const Route& route, const std::vector<Term>& terms,
                                  int column) const {
    ColumnPlan::Derivative derivative{request.key, !route.differences.empty() ? "finite_difference"
                                                   : route.crosses_boundaries ? "boundary"
                                                                              : "pathwise"};
    derivative.is_reached =
        std::ranges::none_of(request.directions,
                             [&](int direction) { return survey_.reach(direction, column) == Reach::None; }) &&
        (!route.differences.empty() || is_of_stream_1_ || runs_.moves_paths(request.directions[0]));
    for (const int direction : request.step ? std::vector<int>() : request.directions) {
      const Survey::Axis& axis = survey_.axis(direction);
      const bool minds_kink = !is_of_stream_1_ || std::ranges::count(request.directions, direction) == 2;
      const bool has_kink = minds_kink && std::ranges::count(axis.kinks, column) > 0;
      const bool has_jump =
          std::ranges::count(route.differences, direction) > 0 && std::ranges::count(axis.jumps, column) > 0;
      if (derivative.is_reached && (has_kink || has_jump)) derivative.exists = false;
    }
    const Direction& first = models_.directions()[request.directions[0]];
    if (route.differences.empty() && !is_of_stream_1_) {
      derivative.family = first.parameter;
      derivative.rounding = 0x1p-44 / std::max(first.size(), 1.0);
    }
    if (route.tangent) return derivative;
    for (const Term& term : terms) {
      derivative.weight = std::max(derivative.weight, std::abs(term.weight));
      if (!is_of_stream_1_) derivative.rounding += 0x1p-50 * std::abs(term.weight);
    }
    derivative.is_central_slope = is_plain_slope(request) && survey_.axis(request.directions[0]).side == 0;
    return derivative;
  }

  /// Gives the weight at each point of the differences, with their steps stretched so many times.
  std::vector<std::pair<MovedModels::Shifts, double>> points_of(const Request& request, const Route& route,
                                                                double stretch) const {
    std::map<int, int> orders;
    for (const int direction : route.differences) ++orders[direction];
    // A second difference is far noisier than a first, so it takes longer steps.
    if (route.differences.size() == 2 && !is_of_stream_1_) stretch *= 2;
    std::vector<std::pair<MovedModels::Shifts, double>> points{{{}, 1}};
    for (const auto& [direction, order] : orders) {
      const Survey::Axis& axis = survey_.axis(direction);
      for (const auto& [shifts, weight] : std::exchange(points, {})) {
        for (const StencilPoint& point :
             request.step ? stencil(order, 0, *request.step) : stencil(order, axis.side, stretch * axis.step)) {
          points.emplace_back(shifts, weight * point.weight);
          if (point.shift != 0) points.back().first[direction] = point.shift;
        }
      }
    }
    return points;
  }

  // A difference with twice the step has four times the bias, so a third of the gap between the two takes it away.
  std::vector<Term> terms_of(const Request& request, const Route& route) {
    const bool corrects = !route.differences.empty() && !request.step && !is_of_stream_1_;
    std::vector<Term> terms;
    const auto add = [&](const MovedModels::Shifts& shifts, double weight, double correction) {
      const Term made = runs_.term_at(shifts, route.tangent);
      const auto same = std::ranges::find(terms, made.run, &Term::run);
      Term& term = same != terms.end() ? *same : terms.emplace_back(made);
      term.weight += weight + correction;
      term.correction += correction;
    };
    for (const auto& [shifts, weight] : points_of(request, route, 1)) add(shifts, weight, corrects ? weight / 3 : 0);
    if (!corrects) return terms;
    for (const auto& [shifts, weight] : points_of(request, route, 2)) add(shifts, 0, -weight / 3);
    return terms;
  }

  void add_output(const Request& request, const OutputLayout& output) {
    for (int column = output.first_column; column < output.first_column + output.columns(); ++column) {
      Route route = survey_.route_of(request, column);
      const bool same_entry = output.at.line == stretch_.at.line && output.at.column == stretch_.at.column;
      if (!same_entry || column != stretch_.first + stretch_.count || route != stretch_.route) flush(request);
      if (stretch_.count++ == 0) stretch_ = {column, 1, std::move(route), output.at};
    }
  }

  void flush(const Request& request) {
    const Stretch stretch = std::exchange(stretch_, {});
    if (stretch.count == 0) return;
    const std::vector<Term> terms = terms_of(request, stretch.route);
    if (stretch.route.tangent && std::ranges::count(terms, 0, &Term::run) > 0)
      runs_.want_tangents(stretch.first, stretch.count);
    if (stretch.route.crosses_boundaries) runs_.want_tangents(runs_.distance_column(), 1);
    const std::span own(&columns_[stretch.first], stretch.count);
    for (int i = 0; i < stretch.count; ++i)
      own[i].sensitivities.push_back(describe(request, stretch.route, terms, stretch.first + i));
    if (stretch.route.moves_given) return add_ratios(stretch, terms, request.key);
    const int first = add_sums(stretch, terms, &Term::weight, request.key);
    for (int i = 0; i < stretch.count; ++i) own[i].sensitivities.back().quantity = {first + i};
    if (!stretch.route.crosses_boundaries && terms[0].correction == 0) return;
    const int corrections = add_sums(stretch, terms, &Term::correction, request.key);
    for (int i = 0; i < stretch.count; ++i) own[i].sensitivities.back().correction = plain_mean({corrections + i});
  }

  /// Adds the columns of the estimate, or else those of its correction. Returns the first.
  int add_sums(const Stretch& stretch, const std::vector<Term>& terms, double Term::*weight, const std::string& key) {
    const int turned = stretch.route.crosses_boundaries ? runs_.turned_run() : -1, distance = runs_.distance_column();
    return path_.add_columns(stretch.count, stretch.at, [=, &path = path_, first = stretch.first](Value i) {
      const Value column = whole_add(i, first);
      const Value value = path.recorded(0, column), counted = !is_nan(value);
      Value sum = weighted_sum(path, terms, weight, column);
      if (turned >= 0) {
        const BoundaryWeights weights = weights_at(path.recorded(0, distance));
        const Value jump = value - path.recorded(turned, column), speed = path.recorded(0, distance + terms[0].offset);
        const Value counts = (path.recorded(turned, distance) > 0) & (abs(jump) > 0);
        sum = sum + select(counts, (weight == &Term::weight ? weights.estimate : weights.correction) * jump * speed, 0);
      }
      return select(counted, checked(path.builder(), counted, sum, key), std::numeric_limits<double>::quiet_NaN());
    });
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
    const auto plan_of = [&](double Term::*weight, int i) {
      DerivedPlan plan{key, {}, [terms, weight](std::span<const double> means) {
                         double sum = 0;
                         for (std::size_t k = 1; k < terms.size(); ++k)
                           sum += terms[k].*weight * (means[2 * k] / means[2 * k + 1] - means[0] / means[1]);
                         return sum;
                       }};
      for (const int first : firsts) plan.quantities.push_back({first + i});
      return plan;
    };
    for (int i = 0; i < stretch.count; ++i) {
      ColumnPlan::Derivative& derivative = columns_[stretch.first + i].sensitivities.back();
      derivative.of_means = plan_of(&Term::weight, i);
      if (terms[0].correction != 0) derivative.correction = plan_of(&Term::correction, i);
    }
  }

  /// The files of stream 1 hold the sums of plain differences, with the steps that were chosen then.
  bool is_of_stream_1_;
  const MovedModels& models_;
  const Survey& survey_;
  SensitivityRuns& runs_;
  Composition& path_;
  std::vector<ColumnPlan>& columns_;
  Stretch stretch_;
};

}  // namespace

void plan_sensitivities(const Model& model, const SensitivityGrid& grid, Composition& path, Experiment& experiment) {
  if (model.sensitivities.empty()) return;
  const MovedModels models(model, grid.surveyed);
  std::vector<int> columns;
  for (int column = 0; column < std::ssize(experiment.columns); ++column) {
    if (!experiment.columns[column].value.empty()) columns.push_back(column);
  }
  const Survey survey(model, models, std::move(columns));
  SensitivityRuns runs(models, survey, grid, path);
  SensitivityPlanner(model, models, survey, runs, path, experiment.columns).plan();
  runs.finish();
}

}  // namespace mcsim::estimators
