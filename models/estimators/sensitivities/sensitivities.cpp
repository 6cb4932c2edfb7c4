#include "models/estimators/sensitivities/sensitivities.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <utility>

#include "models/estimators/sensitivities/runs.hpp"
#include "models/estimators/sensitivities/statistics.hpp"
#include "models/ir/tensor.hpp"

namespace mcsim::estimators {

using ir::Value;

namespace {

class SensitivityPlanner {
 public:
  SensitivityPlanner(SensitivityRuns& runs, std::vector<ColumnPlan>& columns)
      : models_(runs.models()), survey_(runs.survey()), runs_(runs), path_(runs.path()), columns_(columns) {}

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
    ColumnPlan::Derivative derivative{request.key, method_of(route)};
    derivative.is_reached =
        std::ranges::none_of(request.directions,
                             [&](int direction) { return survey_.reach(direction, column) == Reach::None; }) &&
        (!route.differences.empty() || survey_.is_of_stream_1() || runs_.moves_paths(request.directions[0]));
    for (const int direction : request.step ? std::vector<int>() : request.directions) {
      const Survey::Axis& axis = survey_.axis(direction);
      const bool minds_kink = !survey_.is_of_stream_1() || std::ranges::count(request.directions, direction) == 2;
      const bool has_kink = minds_kink && std::ranges::count(axis.kinks, column) > 0;
      const bool has_jump =
          std::ranges::count(route.differences, direction) > 0 && std::ranges::count(axis.jumps, column) > 0;
      if (derivative.is_reached && (has_kink || has_jump)) derivative.exists = false;
    }
    derivative.has_jumps = route.crosses_boundaries || !route.differences.empty();
    const Direction& first = models_.directions()[request.directions[0]];
    if (route.differences.empty() && !survey_.is_of_stream_1()) {
      derivative.family = first.parameter;
      derivative.rounding = 0x1p-44 / std::max(first.size(), 1.0);
    }
    if (route.tangent) return derivative;
    for (const Term& term : terms) {
      derivative.weight = std::max(derivative.weight, std::abs(term.weight));
      if (!survey_.is_of_stream_1()) derivative.rounding += 0x1p-50 * std::abs(term.weight);
    }
    derivative.is_central_slope = is_plain_slope(request) && survey_.axis(request.directions[0]).side == 0;
    return derivative;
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
    std::vector<int> columns(stretch.count);
    std::iota(columns.begin(), columns.end(), stretch.first);
    const Derivation derivation = runs_.derive(request, stretch.route, columns);
    const std::vector<Term>& terms = derivation.terms;
    const std::span own(&columns_[stretch.first], stretch.count);
    for (int i = 0; i < stretch.count; ++i)
      own[i].sensitivities.push_back(describe(request, stretch.route, terms, stretch.first + i));
    if (stretch.route.moves_given) return add_ratios(stretch, terms, request.key);
    const int first = add_sums(stretch, derivation, &Term::weight, request.key);
    for (int i = 0; i < stretch.count; ++i) own[i].sensitivities.back().quantity = {first + i};
    if (!derivation.has_correction()) return;
    const int corrections = add_sums(stretch, derivation, &Term::correction, request.key);
    for (int i = 0; i < stretch.count; ++i) own[i].sensitivities.back().correction = plain_mean({corrections + i});
  }

  /// Adds the columns of the estimate, or else those of its correction. Returns the first.
  int add_sums(const Stretch& stretch, const Derivation& derivation, double Term::*weight, const std::string& key) {
    // A long stretch is a loop already.
    if (derivation.is_one_tangent() && stretch.count <= kShort) {
      const auto add = [&](int i) {
        return runs_.tangent_columns().add_derivative(stretch.first + i, derivation.terms[0], stretch.at, key);
      };
      const int first = add(0);
      for (int i = 1; i < stretch.count; ++i) add(i);
      return first;
    }
    return path_.add_columns(stretch.count, stretch.at, [=, &path = path_, first = stretch.first](Value i) {
      const auto read = [&](int run, int offset) { return path.recorded(run, whole_add(i, first + offset)); };
      const Value counted = !is_nan(read(0, 0)), sum = derivation.emit(path, weight, read);
      return select(counted, checked_derivative(path.builder(), counted, sum, key),
                    std::numeric_limits<double>::quiet_NaN());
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
          return select(counted, checked_derivative(path.builder(), counted, value, key), 0);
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

  const MovedModels& models_;
  const Survey& survey_;
  SensitivityRuns& runs_;
  Composition& path_;
  std::vector<ColumnPlan>& columns_;
  Stretch stretch_;
};

}  // namespace

void Sensitivities::plan(const SensitivityGrid& grid, Composition& path, DerivedPlanner& derived,
                         Experiment& experiment) const {
  SensitivityRuns runs(models_, survey_, grid, path);
  SensitivityPlanner(runs, experiment.columns).plan();
  if (!survey_.is_of_stream_1()) plan_slopes_of_statistics(runs, derived, experiment);
  runs.finish();
}

std::shared_ptr<const Sensitivities> Surveys::for_grid(const Model& model, const LowerOptions& grid) {
  LowerOptions coarse = grid;
  coarse.leap_coupling = 0;
  coarse.refinement = 1;
  while (coarse.refinement < grid.refinement && !is_stable(model, coarse.refinement)) coarse.refinement *= 2;
  const std::shared_ptr<const Sensitivities> shared = on(model, coarse);
  return shared->serves_other_grids() ? shared : on(model, grid);
}

std::shared_ptr<const Sensitivities> Surveys::on(const Model& model, const LowerOptions& grid) {
  const auto found = std::ranges::find(known_, grid, [](const auto& entry) { return entry.first; });
  if (found != known_.end()) return found->second;
  return known_.emplace_back(grid, std::make_shared<const Sensitivities>(model, grid)).second;
}

/// A grid is stable if no path fails on it, and half its step gives each column about the same spread.
bool Surveys::is_stable(const Model& model, int refinement) {
  constexpr int kPaths = 256;
  const auto [entry, is_new] = are_stable_.try_emplace(refinement, false);
  if (!is_new) return entry->second;
  const LoweredModel lowered = lower(model, {.refinement = refinement});
  const Pilot coarse = run_measured_pilot(lowered.program, kPaths);
  const Pilot fine = run_measured_pilot(lower(model, {.refinement = 2 * refinement}).program, kPaths);
  if (std::ranges::count(coarse, std::vector<double>()) > 0) return false;
  for (int column = 0; column < lowered.program.columns; ++column) {
    const double one = mean_deviation(counted_values(coarse, column)),
                 other = mean_deviation(counted_values(fine, column));
    if (one > 0 && other > 0 && (one > 3 * other || other > 3 * one)) return false;
  }
  return entry->second = true;
}

}  // namespace mcsim::estimators
